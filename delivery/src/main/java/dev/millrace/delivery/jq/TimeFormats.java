package dev.millrace.delivery.jq;

import static java.util.stream.Collectors.toMap;

import java.time.DayOfWeek;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.SignStyle;
import java.time.format.TextStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalField;
import java.time.temporal.WeekFields;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** The formats of C's strftime and strptime, as java.time's. */
final class TimeFormats {
    private static final Pattern DIRECTIVE = Pattern.compile("%([-_0]?)[EO]?(.)|.", Pattern.DOTALL);

    private static final Map<Character, String> COMPOSITE = Map.of(
            'c', "%a %b %e %H:%M:%S %Y",
            'D', "%m/%d/%y",
            'x', "%m/%d/%y",
            'F', "%Y-%m-%d",
            'R', "%H:%M",
            'r', "%I:%M:%S %p",
            'T', "%H:%M:%S",
            'X', "%H:%M:%S",
            'n', "\n",
            't', "\t");

    private static final Map<Character, Numeric> NUMERIC = Map.ofEntries(
            Map.entry('d', new Numeric(ChronoField.DAY_OF_MONTH, 2, '0')),
            Map.entry('e', new Numeric(ChronoField.DAY_OF_MONTH, 2, '_')),
            Map.entry('H', new Numeric(ChronoField.HOUR_OF_DAY, 2, '0')),
            Map.entry('k', new Numeric(ChronoField.HOUR_OF_DAY, 2, '_')),
            Map.entry('I', new Numeric(ChronoField.CLOCK_HOUR_OF_AMPM, 2, '0')),
            Map.entry('l', new Numeric(ChronoField.CLOCK_HOUR_OF_AMPM, 2, '_')),
            Map.entry('j', new Numeric(ChronoField.DAY_OF_YEAR, 3, '0')),
            Map.entry('m', new Numeric(ChronoField.MONTH_OF_YEAR, 2, '0')),
            Map.entry('M', new Numeric(ChronoField.MINUTE_OF_HOUR, 2, '0')),
            Map.entry('S', new Numeric(ChronoField.SECOND_OF_MINUTE, 2, '0')),
            Map.entry('u', new Numeric(ChronoField.DAY_OF_WEEK, 1, '0')),
            Map.entry('U', new Numeric(WeekFields.of(DayOfWeek.SUNDAY, 7).weekOfYear(), 2, '0')),
            Map.entry('W', new Numeric(WeekFields.of(DayOfWeek.MONDAY, 7).weekOfYear(), 2, '0')),
            Map.entry('V', new Numeric(IsoFields.WEEK_OF_WEEK_BASED_YEAR, 2, '0')));

    private static final int MAX_DIGITS = 10;

    private final DateTimeFormatterBuilder format = new DateTimeFormatterBuilder().parseCaseInsensitive();
    private final boolean parses;

    /** {@code padding} is the flag that it has unless another is given. */
    private record Numeric(TemporalField field, int width, char padding) {}

    private TimeFormats(boolean parses) {
        this.parses = parses;
    }

    static DateTimeFormatter printer(String format) {
        return new TimeFormats(false).append(format).toFormatter(Locale.US);
    }

    static DateTimeFormatter parser(String format) {
        return new TimeFormats(true).append(format).toFormatter(Locale.US);
    }

    private DateTimeFormatterBuilder append(String text) {
        for (Matcher next = DIRECTIVE.matcher(text); next.find(); ) {
            if (next.group(2) == null) {
                format.appendLiteral(next.group());
            } else {
                appendDirective(next.group(2).charAt(0), next.group(1), next.group());
            }
        }
        return format;
    }

    private void appendDirective(char letter, String flag, String whole) {
        Numeric numeric = NUMERIC.get(letter);
        String composite = COMPOSITE.get(letter);
        if (numeric != null) {
            appendNumber(numeric, flag.isEmpty() ? numeric.padding() : flag.charAt(0));
        } else if (composite != null) {
            append(composite);
        } else {
            appendOther(letter, whole);
        }
    }

    private void appendNumber(Numeric numeric, char padding) {
        if (parses) {
            format.optionalStart().appendLiteral(' ').optionalEnd();
        } else if (padding != '-') {
            format.padNext(numeric.width(), padding == '0' ? '0' : ' ');
        }
        format.appendValue(numeric.field(), 1, numeric.width(), SignStyle.NOT_NEGATIVE);
    }

    private void appendOther(char letter, String whole) {
        switch (letter) {
            case 'Y' -> format.appendValue(ChronoField.YEAR, 1, parses ? 4 : MAX_DIGITS, SignStyle.NORMAL);
            case 'y' -> format.appendValueReduced(ChronoField.YEAR, 2, 2, 1969);
            case 'G' -> format.appendValue(IsoFields.WEEK_BASED_YEAR);
            case 'g' -> format.appendValueReduced(IsoFields.WEEK_BASED_YEAR, 2, 2, 1969);
            case 's' -> format.appendValue(ChronoField.INSTANT_SECONDS);
            case 'w' ->
                format.appendText(
                        ChronoField.DAY_OF_WEEK,
                        LongStream.rangeClosed(1, 7).boxed().collect(toMap(day -> day, day -> Long.toString(day % 7))));
            case 'a', 'A' -> appendName(ChronoField.DAY_OF_WEEK, letter == 'A');
            case 'b', 'B', 'h' -> appendName(ChronoField.MONTH_OF_YEAR, letter == 'B');
            case 'p' -> format.appendText(ChronoField.AMPM_OF_DAY, Map.of(0L, "AM", 1L, "PM"));
            case 'P' -> format.appendText(ChronoField.AMPM_OF_DAY, Map.of(0L, "am", 1L, "pm"));
            case 'z' -> format.appendPattern(parses ? "[XXX][XX][X]" : "xx");
            case 'Z' -> format.appendPattern(parses ? "[z]" : "'UTC'");
            case '%' -> format.appendLiteral('%');
            default -> format.appendLiteral(whole);
        }
    }

    /** C reads either length of a name for either directive. */
    private void appendName(ChronoField field, boolean full) {
        if (parses) {
            format.parseLenient().appendText(field, TextStyle.FULL).parseStrict();
        } else {
            format.appendText(field, full ? TextStyle.FULL : TextStyle.SHORT);
        }
    }
}
