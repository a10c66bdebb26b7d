package dev.millrace.server.cli;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.Model.OptionSpec;

/** Reads a value from a variable or the file, so that a mistake is blamed on where it was made and not on a flag. */
final class OptionValues {
    private static final Set<String> TRUE = Set.of("true", "yes", "on", "1");
    private static final Set<String> FALSE = Set.of("false", "no", "off", "0");

    private OptionValues() {}

    /** Returns a value of the option's type. */
    static Object parse(OptionSpec option, String value, String source) {
        String word = value.strip().toLowerCase(Locale.ROOT);
        Class<?> type = option.type();
        if (type == boolean.class) {
            require(TRUE.contains(word) || FALSE.contains(word), source, "true or false", value);
            return TRUE.contains(word);
        }
        if (type == int.class || type == Integer.class) {
            require(word.matches("\\d{1,9}"), source, "a whole number", value);
            return Integer.valueOf(word);
        }
        if (type.isEnum()) {
            List<String> choices = Stream.of(type.getEnumConstants())
                    .map(choice -> choice.toString().toLowerCase(Locale.ROOT))
                    .toList();
            require(choices.contains(word), source, String.join(" or ", choices), value);
            return type.getEnumConstants()[choices.indexOf(word)];
        }
        return type == Path.class ? Path.of(value) : value;
    }

    private static void require(boolean valid, String source, String expected, String value) {
        if (!valid) {
            throw new IllegalArgumentException(source + " must be " + expected + ", not '" + value + "'");
        }
    }
}
