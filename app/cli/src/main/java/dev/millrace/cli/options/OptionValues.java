package dev.millrace.cli.options;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine.Model.OptionSpec;

/** Parses an option's value from a variable or from the file, so that an error names its real source and not a flag. */
public final class OptionValues {
    private static final Set<String> TRUE = Set.of("true", "yes", "on", "1");
    private static final Set<String> FALSE = Set.of("false", "no", "off", "0");

    private OptionValues() {}

    /** A relative path starts at the file's directory. */
    public static Object parse(OptionSpec option, ConfigNode setting) {
        return option.type() == Path.class
                ? setting.file().resolveSibling(setting.text())
                : parse(option, setting.text(), setting.source());
    }

    /** Runs {@code reader}, and prefixes the message of its error with the flag. */
    public static <T> T naming(String flag, Supplier<T> reader) {
        try {
            return reader.get();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(flag + ": " + e.getMessage(), e);
        }
    }

    /** Returns a value of the option's type. */
    public static Object parse(OptionSpec option, String value, String source) {
        String word = value.strip().toLowerCase(Locale.ROOT);
        Class<?> type = option.type();
        if (type == boolean.class) {
            return flag(value, source);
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

    public static boolean flag(String value, String source) {
        String word = value.strip().toLowerCase(Locale.ROOT);
        require(TRUE.contains(word) || FALSE.contains(word), source, "true or false", value);
        return TRUE.contains(word);
    }

    private static void require(boolean valid, String source, String expected, String value) {
        if (!valid) {
            throw new IllegalArgumentException(source + " must be " + expected + ", not '" + value + "'");
        }
    }

    // The URL is shown to clients and in errors, so it must hold no secret.
    public static URI url(String flag, String text) {
        String rule = flag + " must be a URL such as http://127.0.0.1:9000, without a user name or a query";
        try {
            URI url = new URI(text.strip());
            if (!Set.of("http", "https")
                            .contains(String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT))
                    || url.getHost() == null
                    || url.getUserInfo() != null
                    || url.getQuery() != null) {
                throw new IllegalArgumentException(rule);
            }
            return url;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(rule, e);
        }
    }
}
