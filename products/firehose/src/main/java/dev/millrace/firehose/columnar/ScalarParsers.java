package dev.millrace.firehose.columnar;

import static dev.millrace.base.json.ValueChecks.require;
import static dev.millrace.base.json.ValueChecks.requireDay;
import static dev.millrace.base.json.ValueChecks.requireReal;
import static java.lang.Integer.parseInt;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.millrace.base.json.EpochUnit;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Base64;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the values of primitive columns from their text, and refuses those that do not fit. */
final class ScalarParsers {
    private static final Pattern DATE = Pattern.compile("(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:[ T].*)?");
    private static final int MAX_NUMBER_CHARS = 1000;

    private ScalarParsers() {}

    /** The function throws IllegalArgumentException, ArithmeticException or DateTimeException for what does not fit. */
    static Function<String, Object> parserOf(HiveType type, TimestampParser timestamps) {
        return switch (type.kind()) {
            case BOOLEAN -> ScalarParsers::bool;
            case TINYINT -> text -> integer(text, Byte.MAX_VALUE);
            case SMALLINT -> text -> integer(text, Short.MAX_VALUE);
            case INT -> text -> integer(text, Integer.MAX_VALUE);
            case BIGINT -> text -> integer(text, Long.MAX_VALUE);
            case FLOAT -> text -> real(text, Float.MAX_VALUE);
            case DOUBLE -> text -> real(text, Double.MAX_VALUE);
            case DECIMAL -> text -> rounded(new BigDecimal(requireShort(text)), type.size(), type.scale());
            case CHAR -> text -> truncated(text, type.size()).stripTrailing();
            case VARCHAR -> text -> truncated(text, type.size());
            case BINARY -> Base64.getDecoder()::decode;
            case DATE -> ScalarParsers::date;
            case TIMESTAMP -> text -> withinYears(timestamps.parse(requireShort(text)));
            default -> text -> text;
        };
    }

    private static Boolean bool(String text) {
        require(text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"));
        return Boolean.valueOf(text);
    }

    private static Long integer(String text, long max) {
        long value = wholeNumber(requireShort(text));
        require(value <= max && value >= -max - 1);
        return value;
    }

    private static long wholeNumber(String text) {
        if (text.startsWith("0x") || text.startsWith("0X")) {
            return Long.parseLong(text.substring(2), 16);
        }
        boolean plain = text.indexOf('.') < 0 && text.indexOf('e') < 0 && text.indexOf('E') < 0;
        return plain ? Long.parseLong(text) : new BigDecimal(text).longValueExact();
    }

    private static Double real(String text, double max) {
        return requireReal(NumberInput.parseDouble(requireShort(text), true), text, max);
    }

    private static Long date(String text) {
        Matcher parts = DATE.matcher(requireShort(text));
        return requireDay(parts.matches() ? dateOf(parts).toEpochDay() : epochDay(text));
    }

    /** Reads the first three groups of a match. */
    static LocalDate dateOf(Matcher parts) {
        return LocalDate.of(parseInt(parts.group(1)), parseInt(parts.group(2)), parseInt(parts.group(3)));
    }

    private static long epochDay(String text) {
        long day = Long.parseLong(text);
        EpochUnit.DAYS.check(BigDecimal.valueOf(day));
        return day;
    }

    private static Instant withinYears(Instant time) {
        requireDay(Math.floorDiv(time.getEpochSecond(), TimeUnit.DAYS.toSeconds(1)));
        return time;
    }

    private static String truncated(String text, int length) {
        return text.length() <= length || text.codePointCount(0, text.length()) <= length
                ? text
                : text.substring(0, text.offsetByCodePoints(0, length));
    }

    /** Limits the length, because parsing a number takes quadratic time. */
    private static String requireShort(String text) {
        require(text.length() <= MAX_NUMBER_CHARS);
        return text.strip();
    }

    /** Rounds half up, quickly for any exponent. Throws ArithmeticException if the whole part has too many digits. */
    static BigDecimal rounded(BigDecimal number, int precision, int scale) {
        long wholeDigits = (long) number.precision() - number.scale();
        if (number.signum() == 0 || wholeDigits < -scale - 1) {
            return BigDecimal.valueOf(0, scale);
        }
        BigDecimal rounded = wholeDigits > precision ? number : number.setScale(scale, RoundingMode.HALF_UP);
        if (wholeDigits > precision || rounded.precision() > precision) {
            throw new ArithmeticException();
        }
        return rounded;
    }
}
