package dev.millrace.firehose.jq;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.time.format.TextStyle;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A time in UTC, as C's {@code struct tm} holds it. Any part may be out of range, or disagree with the others.
 *
 * @param month from 0
 * @param weekday from Sunday as 0
 * @param dayOfYear from 0
 */
record BrokenDownTime(int year, int month, int day, int hour, int minute, int second, int weekday, int dayOfYear) {
    static final List<String> MONTHS = Stream.of(Month.values())
            .map(month -> month.getDisplayName(TextStyle.FULL, Locale.US))
            .toList();
    static final List<String> WEEKDAYS =
            List.of("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday");

    /** The conversions that stand for several others, in the C locale. */
    static final Map<Character, String> COMPOSITE_FORMATS = Map.of(
            'c', "%a %b %e %H:%M:%S %Y",
            'D', "%m/%d/%y",
            'x', "%m/%d/%y",
            'F', "%Y-%m-%d",
            'R', "%H:%M",
            'r', "%I:%M:%S %p",
            'T', "%H:%M:%S",
            'X', "%H:%M:%S");

    /** Throws DateTimeException if the year has more than nine digits. */
    static BrokenDownTime ofEpochSecond(long seconds) {
        LocalDateTime time = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
        return new BrokenDownTime(
                time.getYear(),
                time.getMonthValue() - 1,
                time.getDayOfMonth(),
                time.getHour(),
                time.getMinute(),
                time.getSecond(),
                weekdayOf(time.toLocalDate()),
                time.getDayOfYear() - 1);
    }

    static int weekdayOf(LocalDate date) {
        return date.getDayOfWeek().getValue() % 7;
    }

    /** A part that is out of range carries over into the next. Throws DateTimeException if the year has more than nine digits. */
    long toEpochSecond() {
        return LocalDate.of(year, 1, 1)
                .plusMonths(month)
                .plusDays(day - 1L)
                .atStartOfDay()
                .plusHours(hour)
                .plusMinutes(minute)
                .plusSeconds(second)
                .toEpochSecond(ZoneOffset.UTC);
    }
}
