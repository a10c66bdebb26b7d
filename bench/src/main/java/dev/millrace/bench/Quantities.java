package dev.millrace.bench;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the sizes and durations of the command line. */
public final class Quantities {
    private static final Pattern QUANTITY = Pattern.compile("(\\d+)([A-Za-z]*)");
    private static final Map<String, Long> BYTES = Map.of(
            "",
            1L,
            "B",
            1L,
            "kB",
            1_000L,
            "MB",
            1_000_000L,
            "GB",
            1_000_000_000L,
            "KiB",
            1L << 10,
            "MiB",
            1L << 20,
            "GiB",
            1L << 30);
    private static final Map<String, Long> NANOS = Map.of(
            "", 1_000_000_000L, "ms", 1_000_000L, "s", 1_000_000_000L, "m", 60_000_000_000L, "h", 3_600_000_000_000L);

    private Quantities() {}

    /** A positive number of bytes. */
    public static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return parse(text, BYTES)
                    .filter(bytes -> bytes > 0)
                    .orElseThrow(() -> new TypeConversionException(
                            "'%s' is not a size such as 100, 1KiB or 10GB".formatted(text)));
        }
    }

    static Duration duration(String text) {
        return parse(text, NANOS)
                .map(Duration::ofNanos)
                .orElseThrow(() ->
                        new TypeConversionException("'%s' is not a time such as 500ms, 10s or 2m".formatted(text)));
    }

    private static Optional<Long> parse(String text, Map<String, Long> units) {
        Matcher quantity = QUANTITY.matcher(text);
        if (!quantity.matches()) {
            return Optional.empty();
        }
        try {
            return Optional.ofNullable(units.get(quantity.group(2)))
                    .map(unit -> Math.multiplyExact(Long.parseLong(quantity.group(1)), unit));
        } catch (NumberFormatException | ArithmeticException tooLarge) {
            return Optional.empty();
        }
    }
}
