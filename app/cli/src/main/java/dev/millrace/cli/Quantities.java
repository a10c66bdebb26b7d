package dev.millrace.cli;

import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the numbers that people type with a unit. */
final class Quantities {
    private static final Pattern FORM = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,9})?) ?([a-z]*)");

    private Quantities() {}

    static final class Count implements ITypeConverter<Double> {
        @Override
        public Double convert(String text) {
            return parse(text, Map.of("", 1.0, "k", 1e3), "a number such as 1000, 0.5 or 20k, without separators");
        }
    }

    static final class Bytes implements ITypeConverter<Double> {
        private static final Map<String, Double> UNITS = Map.of(
                "", 1.0, "b", 1.0, "kb", 1e3, "mb", 1e6, "gb", 1e9, "tb", 1e12, "kib", 0x1p10, "mib", 0x1p20, "gib",
                0x1p30, "tib", 0x1p40);

        @Override
        public Double convert(String text) {
            return parse(text, UNITS, "a size such as 500B, 1KB or 1.5MiB");
        }
    }

    static final class Hours implements ITypeConverter<Double> {
        @Override
        public Double convert(String text) {
            return parse(
                    text,
                    Map.of("h", 1.0, "hours", 1.0, "d", 24.0, "day", 24.0, "days", 24.0),
                    "a time such as 48h or 7d");
        }
    }

    private static double parse(String text, Map<String, Double> units, String expected) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        Double unit = parts.matches() ? units.get(parts.group(2)) : null;
        if (unit == null) {
            throw new TypeConversionException("'" + text + "' is not " + expected);
        }
        return Double.parseDouble(parts.group(1)) * unit;
    }
}
