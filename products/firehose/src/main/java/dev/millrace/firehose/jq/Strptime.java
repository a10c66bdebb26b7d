package dev.millrace.firehose.jq;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One call of glibc's strptime, in the C locale, as jq 1.6 makes it. An offset or a zone is read and then ignored. */
final class Strptime {
    private static final Pattern TOKEN =
            Pattern.compile("%[-_0^#]*\\d*(E[cCxXyY]|O[bBhdeHImMSUWVwy]|.?)|.", Pattern.DOTALL);
    private static final Pattern SPACES = Pattern.compile("\\s*");
    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final Pattern ZONE = Pattern.compile("\\s*\\S*");
    private static final Pattern OFFSET = Pattern.compile("\\s*(Z|[-+]\\d\\d(:?[0-5]\\d|(?!:?\\d)))");
    private static final int ABSENT = -1;

    private final String text;
    private int position;
    private boolean failed;

    // A field that the format does not set keeps jq's initial value. For the last two, that value means "unknown".
    private int year = 1900;
    private int month;
    private int day;
    private int hour;
    private int minute;
    private int second;
    private int weekday = 8;
    private int dayOfYear = 367;

    private int century = ABSENT;
    private int week = ABSENT;
    private boolean weekStartsOnSunday;
    private boolean hasShortYear;
    private boolean hasYear;
    private boolean hasMonth;
    private boolean hasDay;
    private boolean hasWeekday;
    private boolean hasDayOfYear;
    private boolean hasClockHour;
    private boolean afternoon;

    /** {@code rest} is the text that the format has left over. It is empty, or starts with white space. */
    record Parsed(BrokenDownTime time, String rest) {}

    private Strptime(String text) {
        this.text = text;
    }

    static Optional<Parsed> parse(String text, String format) {
        Strptime call = new Strptime(text);
        call.read(format);
        String rest = text.substring(call.position);
        return call.failed || (!rest.isEmpty() && !isSpace(rest.charAt(0)))
                ? Optional.empty()
                : Optional.of(new Parsed(call.completed(), rest));
    }

    private void read(String format) {
        for (Matcher next = TOKEN.matcher(format); !failed && next.find(); ) {
            String conversion = next.group(1);
            if (conversion == null) {
                literal(next.group());
            } else if (conversion.isEmpty()) {
                failed = true;
            } else {
                convert(conversion.charAt(conversion.length() - 1));
            }
        }
    }

    private void convert(char letter) {
        String composite = BrokenDownTime.COMPOSITE_FORMATS.get(letter);
        if (composite != null) {
            read(composite);
            return;
        }
        switch (letter) {
            case 'Y', 'y' -> {
                hasYear = true;
                hasShortYear = letter == 'y';
                year = hasShortYear ? 1969 + (number(0, 99) + 31) % 100 : number(0, 9999);
            }
            case 'C' -> century = number(0, 99);
            case 'm', 'b', 'B', 'h' -> {
                hasMonth = true;
                month = letter == 'm' ? number(1, 12) - 1 : name(BrokenDownTime.MONTHS);
            }
            case 'd', 'e' -> {
                hasDay = true;
                day = number(1, 31);
            }
            case 'j' -> {
                hasDayOfYear = true;
                dayOfYear = number(1, 366) - 1;
            }
            case 'a', 'A', 'u', 'w' -> {
                hasWeekday = true;
                weekday =
                        letter == 'u' ? number(1, 7) % 7 : letter == 'w' ? number(0, 6) : name(BrokenDownTime.WEEKDAYS);
            }
            case 'U', 'W' -> {
                weekStartsOnSunday |= letter == 'U';
                week = number(0, 53);
            }
            case 'H', 'k', 'I', 'l' -> {
                hasClockHour = letter == 'I' || letter == 'l';
                hour = hasClockHour ? number(1, 12) % 12 : number(0, 23);
            }
            case 'p' -> afternoon = name(List.of("AM", "PM")) == 1;
            case 'M' -> minute = number(0, 59);
            case 'S' -> second = number(0, 61);
            case 's' -> epochSeconds();
            case 'V' -> number(0, 53);
            case 'g' -> number(0, 99);
            case 'G' -> match(DIGITS);
            case 'z' -> match(OFFSET);
            case 'Z' -> match(ZONE);
            case 'n', 't' -> match(SPACES);
            case '%' -> literal("%");
            default -> failed = true;
        }
    }

    private void literal(String expected) {
        if (isSpace(expected.charAt(0))) {
            match(SPACES);
        } else if (text.startsWith(expected, position)) {
            position += expected.length();
        } else {
            failed = true;
        }
    }

    /** Reads at most as many digits as {@code most} has, and stops before a digit that would exceed it. */
    private int number(int least, int most) {
        match(SPACES);
        int start = position;
        int value = 0;
        for (int left = most; left > 0 && value * 10 <= most && isAtDigit(); left /= 10) {
            value = value * 10 + text.charAt(position++) - '0';
        }
        failed |= position == start || value < least || value > most;
        return value;
    }

    /** A name is given whole or by its first three letters, in either case. */
    private int name(List<String> names) {
        for (int index = 0; index < names.size(); index++) {
            String name = names.get(index);
            for (int length : new int[] {name.length(), Math.min(3, name.length())}) {
                if (text.regionMatches(true, position, name, 0, length)) {
                    position += length;
                    return index;
                }
            }
        }
        failed = true;
        return 0;
    }

    private void epochSeconds() {
        try {
            BrokenDownTime time = BrokenDownTime.ofEpochSecond(Long.parseLong(match(DIGITS)));
            year = time.year();
            month = time.month();
            day = time.day();
            hour = time.hour();
            minute = time.minute();
            second = time.second();
            weekday = time.weekday();
            dayOfYear = time.dayOfYear();
        } catch (NumberFormatException | DateTimeException e) {
            failed = true;
        }
    }

    private String match(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(position, text.length());
        if (!matcher.lookingAt()) {
            failed = true;
            return "";
        }
        position = matcher.end();
        return matcher.group();
    }

    /** Works out the parts of the date that follow from those that were read. */
    private BrokenDownTime completed() {
        if (century != ABSENT) {
            year = 100 * century + (hasShortYear ? year % 100 : 0);
        }
        LocalDate newYear = LocalDate.of(year, 1, 1);
        boolean hasDate = hasYear || hasMonth || hasDay || century != ABSENT;
        if (hasDate && !hasWeekday) {
            if (hasDayOfYear) {
                fillFromDayOfYear(newYear);
            }
            weekday = BrokenDownTime.weekdayOf(newYear.plusDays(daysBefore(newYear, month) + day - 1L));
        }
        if (hasDate && !hasDayOfYear) {
            dayOfYear = daysBefore(newYear, month) + day - 1;
        }
        if (week != ABSENT && hasWeekday) {
            int first = weekStartsOnSunday ? 0 : 1;
            if (!hasDayOfYear) {
                dayOfYear = Math.floorMod(first - BrokenDownTime.weekdayOf(newYear), 7)
                        + 7 * (week - 1)
                        + Math.floorMod(weekday - first, 7);
            }
            fillFromDayOfYear(newYear);
        }
        return new BrokenDownTime(
                year, month, day, hasClockHour && afternoon ? hour + 12 : hour, minute, second, weekday, dayOfYear);
    }

    private void fillFromDayOfYear(LocalDate newYear) {
        int found = 0;
        while (found < 11 && daysBefore(newYear, found + 1) <= dayOfYear) {
            found++;
        }
        month = hasMonth ? month : found;
        day = hasDay ? day : dayOfYear - daysBefore(newYear, found) + 1;
    }

    private static int daysBefore(LocalDate newYear, int month) {
        return newYear.plusMonths(month).getDayOfYear() - 1;
    }

    private boolean isAtDigit() {
        return position < text.length() && text.charAt(position) >= '0' && text.charAt(position) <= '9';
    }

    private static boolean isSpace(char character) {
        return character == ' ' || (character >= '\t' && character <= '\r');
    }
}
