package dev.millrace.iceberg.rows;

import static java.util.Objects.requireNonNullElse;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites the time formats that databases and languages print as RFC 3339. Other text is returned unchanged. A zone
 * abbreviation such as CST is never interpreted, because most of them stand for several offsets.
 */
final class TimeNormalizer {
    private static final String TIME = "(?<hour>\\d\\d):?(?<minute>\\d\\d)"
            + "(?::?(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9})\\d*+)?)?"
            + " ?(?:Z|UTC|GMT|(?<offsetHour>[+-]\\d\\d)(?::?(?<offsetMinute>\\d\\d))?)";
    // After the offset, Go prints the zone's abbreviation and Java its name in brackets. The offset decides.
    private static final String ZONE = "(?:(?<=[+-]\\d\\d:?\\d\\d) [A-Z]{3,5}|\\[[\\w/+-]++])?";

    private static final Pattern TIME_OF_DAY = Pattern.compile(TIME, Pattern.CASE_INSENSITIVE);
    private static final Pattern DATE_TIME = Pattern.compile(
            "(?<year>\\d{4})-?(?<month>\\d\\d)-?(?<day>\\d\\d)[T ]" + TIME + ZONE, Pattern.CASE_INSENSITIVE);

    private static final int END_OF_SECONDS = "2026-01-01T00:00:00".length();
    private static final int END_OF_NANOSECONDS = "2026-01-01T00:00:00.000000000".length();

    private TimeNormalizer() {}

    static String ofDateTime(String text) {
        if (isCanonical(text)) {
            return text;
        }
        Matcher parts = DATE_TIME.matcher(text);
        return parts.matches()
                ? parts.group("year") + "-" + parts.group("month") + "-" + parts.group("day") + "T" + timeOf(parts)
                : text;
    }

    static String ofTime(String text) {
        Matcher parts = TIME_OF_DAY.matcher(text);
        return parts.matches() ? timeOf(parts) : text;
    }

    /** Whether the text looks like 2026-01-01T00:00:00.000Z or ends like +01:00. Most do, and skip the regular expression. */
    private static boolean isCanonical(String text) {
        int offsetAt = text.length() - (text.endsWith("Z") ? "Z" : "+01:00").length();
        return offsetAt >= END_OF_SECONDS
                && offsetAt <= END_OF_NANOSECONDS
                && text.charAt(END_OF_SECONDS - 3) == ':'
                && text.charAt(END_OF_SECONDS) != ','
                && text.charAt(offsetAt - 1) != ' '
                && (text.endsWith("Z") || (text.charAt(offsetAt + 3) == ':' && !text.endsWith("-00:00")));
    }

    private static String timeOf(Matcher parts) {
        String fraction = parts.group("fraction");
        String offset = requireNonNullElse(parts.group("offsetHour"), "+00") + ":"
                + requireNonNullElse(parts.group("offsetMinute"), "00");
        return parts.group("hour") + ":" + parts.group("minute") + ":" + requireNonNullElse(parts.group("second"), "00")
                + (fraction == null ? "" : "." + fraction)
                // RFC 3339 has -00:00 for a time in UTC whose local offset is unknown, and parsers refuse it.
                + (offset.equals("-00:00") ? "Z" : offset);
    }
}
