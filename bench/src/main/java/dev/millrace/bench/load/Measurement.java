package dev.millrace.bench.load;

import java.time.Duration;
import org.HdrHistogram.Histogram;

/** What a run achieved. Latencies are those of the calls that moved at least one record. */
public record Measurement(Outcome total, Duration elapsed, Histogram latencyNanos) {
    public double seconds() {
        return elapsed.toNanos() / 1e9;
    }

    public double recordsPerSecond() {
        return total.records() / seconds();
    }

    public double megabytesPerSecond() {
        return total.bytes() / 1e6 / seconds();
    }

    public double latencyMillis(double percentile) {
        return latencyNanos.getValueAtPercentile(percentile) / 1e6;
    }
}
