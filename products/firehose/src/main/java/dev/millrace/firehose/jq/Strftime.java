package dev.millrace.firehose.jq;

import java.time.Year;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One conversion of glibc's strftime, in the C locale and in UTC. java.time cannot stand in for it, since it prints only
 * valid times, and jq passes on whatever strptime has left.
 */
final class Strftime {
    private static final Pattern CONVERSION = Pattern.compile("%([-_0^#]*)(\\d*)([EO]?)(.?)", Pattern.DOTALL);
    private static final String WITHOUT_E = "aAbBdDeFgGhHIjklmMSUVwW";
    private static final String WITHOUT_O = "aAcDFxXY";
    private static final char NO_FLAG = ' ';

    private final BrokenDownTime time;
    private final String flags;
    private final int width;
    private final char padding;

    private Strftime(BrokenDownTime time, String flags, int width) {
        this.time = time;
        this.flags = flags;
        this.width = width;
        int last = Math.max(flags.lastIndexOf('-'), Math.max(flags.lastIndexOf('_'), flags.lastIndexOf('0')));
        this.padding = last < 0 ? NO_FLAG : flags.charAt(last);
    }

    /** Stops once the text has {@code limit} characters, so a result of that length or more is incomplete. */
    static String format(String format, BrokenDownTime time, int limit) {
        StringBuilder text = new StringBuilder();
        int copied = 0;
        for (Matcher next = CONVERSION.matcher(format); text.length() < limit && next.find(); copied = next.end()) {
            int width = next.group(2).chars().reduce(0, (sum, digit) -> Math.min(limit, 10 * sum + digit - '0'));
            text.append(format, copied, next.start())
                    .append(new Strftime(time, next.group(1), width)
                            .convert(next.group(3), next.group(4), next.group()));
        }
        return text.append(format, copied, format.length()).toString();
    }

    /** An unknown conversion is printed unchanged. */
    private String convert(String modifier, String letter, String whole) {
        boolean valid = !letter.isEmpty()
                && (modifier.isEmpty() || !(modifier.equals("E") ? WITHOUT_E : WITHOUT_O).contains(letter));
        String converted = valid ? convert(letter.charAt(0)) : null;
        if (converted != null) {
            return converted;
        }
        // glibc applies the flag of a month's short name before it finds the modifier wrong.
        return flags.contains("#") && letter.matches("[bh]") ? padded(whole.toUpperCase(Locale.ROOT)) : text(whole);
    }

    private @Nullable String convert(char letter) {
        String composite = BrokenDownTime.COMPOSITE_FORMATS.get(letter);
        if (composite != null) {
            return text(format(composite, time, Integer.MAX_VALUE));
        }
        int clockHour = time.hour() > 12 ? time.hour() - 12 : time.hour() == 0 ? 12 : time.hour();
        int sinceMonday = (time.weekday() + 6) % 7;
        return switch (letter) {
            case 'Y' -> number(time.year(), 1);
            case 'C' -> number(Math.floorDiv(time.year(), 100), 1);
            case 'y' -> number(Math.floorMod(time.year(), 100), 2);
            case 'm' -> number(time.month() + 1L, 2);
            case 'd' -> number(time.day(), 2);
            case 'e' -> spacedNumber(time.day());
            case 'j' -> number(time.dayOfYear() + 1L, 3);
            case 'H' -> number(time.hour(), 2);
            case 'k' -> spacedNumber(time.hour());
            case 'I' -> number(clockHour, 2);
            case 'l' -> spacedNumber(clockHour);
            case 'M' -> number(time.minute(), 2);
            case 'S' -> number(time.second(), 2);
            case 's' -> text(Long.toString(time.toEpochSecond()));
            case 'u' -> number(sinceMonday + 1L, 1);
            case 'w' -> number(time.weekday(), 1);
            case 'U' -> number((time.dayOfYear() - time.weekday() + 7) / 7, 2);
            case 'W' -> number((time.dayOfYear() - sinceMonday + 7) / 7, 2);
            case 'G' -> number(isoWeek().year(), 1);
            case 'g' -> number(Math.floorMod(isoWeek().year(), 100), 2);
            case 'V' -> number(isoWeek().week(), 2);
            case 'a', 'A' -> name(BrokenDownTime.WEEKDAYS, time.weekday(), letter == 'A');
            case 'b', 'h', 'B' -> name(BrokenDownTime.MONTHS, time.month(), letter == 'B');
            case 'p' -> capitals(time.hour() > 11 ? "PM" : "AM");
            case 'P' -> padded(time.hour() > 11 ? "pm" : "am");
            case 'z' -> padded("+") + number(0, 4);
            case 'Z' -> capitals("UTC");
            case 'n' -> padded("\n");
            case 't' -> padded("\t");
            case '%' -> padded("%");
            default -> null;
        };
    }

    private record IsoWeek(long year, int week) {}

    /** A week belongs to the year of its Thursday. */
    private IsoWeek isoWeek() {
        long year = time.year();
        int thursday = time.dayOfYear() - Math.floorMod(time.weekday() - 1, 7) + 3;
        if (thursday < 0) {
            year--;
            thursday += daysIn(year);
        } else if (thursday >= daysIn(year)) {
            thursday -= daysIn(year);
            year++;
        }
        return new IsoWeek(year, thursday / 7 + 1);
    }

    private static int daysIn(long year) {
        return Year.isLeap(year) ? 366 : 365;
    }

    private String name(List<String> names, int index, boolean full) {
        if (index < 0 || index >= names.size()) {
            return padded("?");
        }
        String name = full ? names.get(index) : names.get(index).substring(0, 3);
        return text(flags.contains("#") ? name.toUpperCase(Locale.ROOT) : name);
    }

    private String capitals(String word) {
        return padded(flags.contains("#") ? word.toLowerCase(Locale.ROOT) : word);
    }

    private String text(String text) {
        return padded(flags.contains("^") ? text.toUpperCase(Locale.ROOT) : text);
    }

    private String spacedNumber(long value) {
        return number(value, 2, padding == NO_FLAG ? '_' : padding);
    }

    private String number(long value, int digits) {
        return number(value, digits, padding);
    }

    private String number(long value, int digits, char flag) {
        String plain = Long.toString(value);
        int missing = Math.max(0, Math.max(digits, width) - plain.length());
        return switch (flag) {
            case '-' -> padded(plain);
            case '_' -> " ".repeat(missing) + plain;
            default -> (value < 0 ? "-" : "") + "0".repeat(missing) + Math.abs(value);
        };
    }

    private String padded(String text) {
        return (padding == '0' ? "0" : " ").repeat(Math.max(0, width - text.length())) + text;
    }
}
