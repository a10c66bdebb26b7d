package dev.millrace.base.json;

import java.time.LocalDate;

/** Checks that all readers of rows share. Their IllegalArgumentException has no message, since the reader words the error. */
public final class ValueChecks {
    /** The end of an error message that starts with the value's name. */
    public static final String UNPAIRED_SURROGATE = "holds half of a surrogate pair";

    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    private ValueChecks() {}

    public static void require(boolean fits) {
        if (!fits) {
            throw new IllegalArgumentException();
        }
    }

    /** Refuses a day outside the years 1 to 9999. That is Hive's range, and far beyond it Iceberg's transforms overflow. */
    public static long requireDay(long day) {
        require(day >= FIRST_DAY && day <= LAST_DAY);
        return day;
    }

    /** Refuses a number beyond {@code max}, unless its text asks for infinity. */
    public static double requireReal(double value, String text, double max) {
        require(!(Math.abs(value) > max) || text.endsWith("Infinity"));
        return value;
    }

    /** JSON can escape half of a surrogate pair, but UTF-8 cannot encode it, and Java would silently write '?'. */
    public static boolean hasUnpairedSurrogate(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (Character.isSurrogate(text.charAt(at)) && !Character.isSupplementaryCodePoint(text.codePointAt(at++))) {
                return true;
            }
        }
        return false;
    }
}
