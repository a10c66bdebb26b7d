package dev.millrace.bench.compare;

import dev.millrace.bench.load.BenchFailure;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what Kafka's performance tools print. They exit with 0 even when records went missing. */
final class KafkaResults {
    private static final Pattern PRODUCER_SUMMARY =
            Pattern.compile("(?m)^(\\d+) (?:steady state )?records sent, ([\\d.]+) records/sec.* 99\\.9th");
    // The last columns are records, records/s, join time, fetch time, and MB/s and records/s of the fetch time alone.
    private static final Pattern CONSUMER_SUMMARY =
            Pattern.compile("(?m), (\\d+), [\\d.]+, \\d+, \\d+, [\\d.]+, ([\\d.]+)$");

    private static final Pattern TOOL_LATENCY = Pattern.compile("99th = (\\d+)");
    private static final Pattern STEADY_LATENCY = Pattern.compile("steady p99 ([\\d.]+) ms");

    private KafkaResults() {}

    /** The rate after the warm-up, if there was one. */
    static double producerRate(String output, long records) {
        return lastRate(PRODUCER_SUMMARY, output, records);
    }

    /** The rate of the last pass, without the time taken to join the group. */
    static double consumerRate(String output, long records) {
        return lastRate(CONSUMER_SUMMARY, output, records);
    }

    static double firstConsumerRate(String output, long records) {
        Matcher first = CONSUMER_SUMMARY.matcher(output);
        return consumerRate(first.find() ? first.group() : output, records);
    }

    /** The p99 of the last pass of Kafka's own tool, which rounds down to whole milliseconds. */
    static double toolLatency(String output) {
        return Double.parseDouble(last(TOOL_LATENCY, output)
                .orElseThrow(() -> failure("report a latency", output))
                .group(1));
    }

    static double steadyLatency(String output) {
        return Double.parseDouble(last(STEADY_LATENCY, output)
                .orElseThrow(() -> failure("report a latency", output))
                .group(1));
    }

    private static double lastRate(Pattern summary, String output, long records) {
        return last(summary, output)
                .filter(last -> Long.parseLong(last.group(1)) == records)
                .map(last -> Double.parseDouble(last.group(2)))
                .orElseThrow(() -> failure("move " + records + " records", output));
    }

    private static Optional<MatchResult> last(Pattern summary, String output) {
        return summary.matcher(output).results().reduce((earlier, later) -> later);
    }

    private static BenchFailure failure(String task, String output) {
        return new BenchFailure(
                "Kafka's tool did not " + task + ": " + output.substring(Math.max(0, output.length() - 500)));
    }
}
