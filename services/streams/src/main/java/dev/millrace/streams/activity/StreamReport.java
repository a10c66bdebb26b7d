package dev.millrace.streams.activity;

import dev.millrace.base.metrics.Volume;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What a stream has been doing. Nodes send it to each other as JSON.
 *
 * @param history each series that has had any figure, oldest step first
 * @param consumers by name
 */
public record StreamReport(Map<Series, List<Long>> history, Map<String, Reader> consumers, Usage usage) {
    /**
     * A fan-out consumer.
     *
     * @param lagMillis the greatest of its subscriptions'
     * @param records pushed in the last minute
     */
    public record Reader(int subscriptions, long lagMillis, long records) {
        Reader plus(Reader other) {
            return new Reader(
                    subscriptions + other.subscriptions, Math.max(lagMillis, other.lagMillis), records + other.records);
        }
    }

    /**
     * The traffic that AWS would bill, as the average for a second since metering began.
     *
     * @param oldPolledBytes those of {@code polledBytes} that were over seven days old
     */
    public record Usage(
            long sinceMillis, Volume written, double polledBytes, double oldPolledBytes, double pushedBytes) {
        Usage plus(Usage other) {
            return new Usage(
                    Math.min(sinceMillis, other.sinceMillis),
                    written.plus(other.written),
                    polledBytes + other.polledBytes,
                    oldPolledBytes + other.oldPolledBytes,
                    pushedBytes + other.pushedBytes);
        }
    }

    StreamReport plus(StreamReport other) {
        Map<Series, List<Long>> both = new HashMap<>(history);
        other.history.forEach((series, steps) -> both.merge(
                series,
                steps,
                (ours, theirs) -> IntStream.range(0, Series.STEPS)
                        .mapToObj(step -> series.merge(ours.get(step), theirs.get(step)))
                        .toList()));
        Map<String, Reader> readers = new HashMap<>(consumers);
        other.consumers.forEach((name, reader) -> readers.merge(name, reader, Reader::plus));
        return new StreamReport(both, readers, usage.plus(other.usage));
    }
}
