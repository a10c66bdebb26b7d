package dev.millrace.prices;

import java.time.LocalDate;
import java.util.Map;

/**
 * A dated table of prices. A month has 30 days.
 *
 * @param kilobyte 1,000 or 1,024 bytes. A GB is its cube
 * @param advantageMinimumMibps what Advantage bills an account for at least, in each direction
 * @param changed the prices that differ from the built-in ones
 */
public record Rates(LocalDate date, int kilobyte, double advantageMinimumMibps, Map<Rate, Double> changed) {
    public static final Rates BUILT_IN = new Rates(LocalDate.of(2026, 12, 25), 1000, 25, Map.of());
    public static final int MONTH_HOURS = 30 * 24;
    public static final int MONTH_SECONDS = MONTH_HOURS * 3600;

    public double of(Rate rate) {
        return changed.getOrDefault(rate, rate.builtIn());
    }

    double gigabytes(double bytes) {
        return bytes / Math.pow(kilobyte, 3);
    }

    /** Returns the GB that a rate of bytes comes to in a month. */
    double monthly(double bytesPerSecond) {
        return gigabytes(bytesPerSecond * MONTH_SECONDS);
    }
}
