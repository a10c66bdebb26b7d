package dev.millrace.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.cli.client.Start;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the value of {@code tail --from}. */
final class StartParser {
    private static final Pattern AGE = Pattern.compile("(\\d{1,6}) ?([SMHD])");
    private static final Map<String, Long> SECONDS = Map.of("S", 1L, "M", 60L, "H", 3600L, "D", 86_400L);

    private StartParser() {}

    /** Parses the value, or throws IllegalArgumentException. A time without an offset is in {@code zone}. */
    static Start parse(String text, Instant now, ZoneId zone) {
        String word = text.strip().toUpperCase(Locale.ROOT);
        Matcher age = AGE.matcher(word);
        if (age.matches()) {
            return Start.at(now.minusSeconds(Long.parseLong(age.group(1)) * requireNonNull(SECONDS.get(age.group(2)))));
        }
        return switch (word) {
            case "LATEST" -> Start.LATEST;
            case "OLDEST", "TRIM_HORIZON" -> Start.OLDEST;
            default -> Start.at(timeOf(word.replace(' ', 'T'), zone, text));
        };
    }

    private static Instant timeOf(String iso, ZoneId zone, String typed) {
        try {
            if (!iso.contains("T")) {
                return LocalDate.parse(iso).atStartOfDay(zone).toInstant();
            }
            return iso.matches(".*T.*[Z+-].*")
                    ? OffsetDateTime.parse(iso).toInstant()
                    : LocalDateTime.parse(iso).atZone(zone).toInstant();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    "--from is latest, oldest, an age such as 10m, or a time such as 2027-01-31T09:30Z, not '" + typed
                            + "'",
                    e);
        }
    }
}
