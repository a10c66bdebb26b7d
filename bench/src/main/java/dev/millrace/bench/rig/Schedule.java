package dev.millrace.bench.rig;

import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Limit;
import java.time.Duration;
import picocli.CommandLine.Option;

/** How much work one measurement does. Time and bytes both bound it, so that a fast disk does not fill up. */
public final class Schedule {
    private static final long MOST_BYTES_PER_SECOND = 1_000_000_000;
    private static final long BACKLOG_BYTES_PER_SECOND = 300_000_000;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Measurements behind each median. Default: ${DEFAULT-VALUE}.")
    private int rounds = 5;

    @Option(
            names = "--seconds",
            paramLabel = "N",
            description =
                    "Length of each, after a warm-up of twice that (fan-out: three times). The data grows with it. Default: ${DEFAULT-VALUE}.")
    private int seconds = 10;

    public void check() {
        if (rounds < 1 || seconds < 1 || seconds > 60) {
            throw new BenchFailure("--rounds must be at least 1, and --seconds from 1 to 60");
        }
    }

    public int rounds() {
        return rounds;
    }

    public Duration length() {
        return Duration.ofSeconds(seconds);
    }

    /** On two busy cores the JIT compiler needs this long. */
    public Duration warmUp() {
        return length().multipliedBy(2);
    }

    /** At a low rate the JIT compiler takes longer to find the hot code. */
    public Duration steadyWarmUp() {
        return length().multipliedBy(3);
    }

    public Limit writing() {
        return reading().withBytes(MOST_BYTES_PER_SECOND * seconds);
    }

    public Limit reading() {
        return Limit.NONE.withDuration(length());
    }

    /** What is written for a read load: far more than a processor's or a server's own cache holds. */
    public Limit backlog() {
        return reading().withBytes(BACKLOG_BYTES_PER_SECOND * seconds);
    }

    @Override
    public String toString() {
        return "Medians of %d rounds of %d s, with the range in brackets, on %d cores and Java %s."
                .formatted(
                        rounds,
                        seconds,
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("java.version"));
    }
}
