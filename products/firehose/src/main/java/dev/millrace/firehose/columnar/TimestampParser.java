package dev.millrace.firehose.columnar;

import static dev.millrace.base.json.ValueChecks.require;
import static java.lang.Integer.parseInt;
import static java.util.Objects.requireNonNullElse;

import com.ethlo.time.ITU;
import dev.millrace.base.json.EpochUnit;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.joda.time.format.DateTimeFormat;

/** Parses a time in the formats that a deserializer accepts. A time without a zone is in UTC. */
interface TimestampParser {
    TimestampParser OPEN_X = Formats::openX;

    /** Throws IllegalArgumentException, ArithmeticException or DateTimeException if no format fits. */
    Instant parse(String text);

    /** Throws IllegalArgumentException unless each format is a pattern of Joda-Time's, or "millis". */
    static TimestampParser ofHive(List<String> formats) {
        List<TimestampParser> choices = formats.stream().map(Formats::joda).toList();
        return text -> {
            EpochUnit.WrongUnitException wrongUnit = null;
            for (TimestampParser choice : choices) {
                try {
                    return choice.parse(text);
                } catch (EpochUnit.WrongUnitException e) {
                    wrongUnit = e;
                } catch (IllegalArgumentException | ArithmeticException another) {
                    // The next may fit.
                }
            }
            if (wrongUnit != null) {
                throw wrongUnit;
            }
            return Formats.jdbc(text);
        };
    }

    final class Formats {
        private static final Pattern JDBC =
                Pattern.compile("(\\d{4})-(\\d\\d?)-(\\d\\d?) (\\d\\d?):(\\d\\d?):(\\d\\d?)(?:\\.(\\d{1,9}))?");
        private static final Pattern WITH_OFFSET = Pattern.compile("([\\d-]+T[\\d:.]+)([Zz]|[-+]\\d\\d:?\\d\\d)");
        private static final int MILLISECOND_DIGITS = 13;
        private static final int MAX_WHOLE_DIGITS = 18;

        private Formats() {}

        private static Instant openX(String text) {
            if (text.indexOf('T') > 0) {
                return withOffset(text);
            }
            if (text.indexOf(':') > 0) {
                return jdbc(text);
            }
            BigDecimal number = new BigDecimal(text);
            // OpenX goes by the length of the text, so a minus counts as a digit.
            int digits = number.precision() + (number.signum() < 0 ? 1 : 0);
            boolean inMillis = number.scale() == 0 && digits >= MILLISECOND_DIGITS;
            return sinceEpoch(number, inMillis ? EpochUnit.MILLISECONDS : EpochUnit.SECONDS);
        }

        /** Parses the offset separately, because the library follows RFC 3339: it needs the colon, and refuses -00:00. */
        private static Instant withOffset(String text) {
            Matcher parts = WITH_OFFSET.matcher(text);
            require(parts.matches());
            return ITU.parseDateTime(parts.group(1) + "Z")
                    .withOffsetSameLocal(ZoneOffset.of(parts.group(2).toUpperCase(Locale.ROOT)))
                    .toInstant();
        }

        private static TimestampParser joda(String format) {
            if (format.equalsIgnoreCase("millis")) {
                return text -> sinceEpoch(new BigDecimal(text), EpochUnit.MILLISECONDS);
            }
            var formatter = DateTimeFormat.forPattern(format).withZoneUTC().withLocale(Locale.US);
            if (!formatter.isParser()) {
                throw new IllegalArgumentException("Times cannot be read by the format " + format);
            }
            return text -> Instant.ofEpochMilli(formatter.parseMillis(text));
        }

        private static Instant jdbc(String text) {
            Matcher parts = JDBC.matcher(text.strip());
            require(parts.matches());
            int nanos = parseInt((requireNonNullElse(parts.group(7), "") + "000000000").substring(0, 9));
            return ScalarParsers.dateOf(parts)
                    .atTime(parseInt(parts.group(4)), parseInt(parts.group(5)), parseInt(parts.group(6)), nanos)
                    .toInstant(ZoneOffset.UTC);
        }

        private static Instant sinceEpoch(BigDecimal count, EpochUnit unit) {
            unit.check(count);
            BigDecimal seconds = unit.toSeconds(ScalarParsers.rounded(count, MAX_WHOLE_DIGITS + 9, 9));
            BigDecimal whole = seconds.setScale(0, RoundingMode.FLOOR);
            return Instant.ofEpochSecond(
                    whole.longValueExact(),
                    seconds.subtract(whole).movePointRight(9).longValue());
        }
    }
}
