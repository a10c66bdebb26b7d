package dev.millrace.server.cli;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import picocli.CommandLine.Model.OptionSpec;

/** Checks a value from a variable or the file, so that a mistake is blamed on where it was made and not on a flag. */
final class OptionValues {
    private static final Set<String> TRUE = Set.of("true", "yes", "on", "1");
    private static final Set<String> FALSE = Set.of("false", "no", "off", "0");

    private OptionValues() {}

    /** Returns the value as picocli spells it. */
    static String checked(OptionSpec option, String value, String source) {
        String word = value.strip().toLowerCase(Locale.ROOT);
        Class<?> type = option.type();
        if (type == boolean.class) {
            require(TRUE.contains(word) || FALSE.contains(word), source, "true or false", value);
            return Boolean.toString(TRUE.contains(word));
        }
        if (type == int.class || type == Integer.class) {
            require(word.matches("\\d{1,9}"), source, "a whole number", value);
            return word;
        }
        if (type.isEnum()) {
            List<String> choices = List.of(option.paramLabel().split("\\|", -1));
            require(choices.contains(word), source, String.join(" or ", choices), value);
            return word;
        }
        return value;
    }

    private static void require(boolean valid, String source, String expected, String value) {
        if (!valid) {
            throw new IllegalArgumentException(source + " must be " + expected + ", not '" + value + "'");
        }
    }
}
