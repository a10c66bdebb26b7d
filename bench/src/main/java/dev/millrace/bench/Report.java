package dev.millrace.bench;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.bench.load.FanOut;
import dev.millrace.bench.load.Measurement;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Shard;
import dev.millrace.bench.load.Workload;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A run's result, for people and for programs. */
record Report(Workload workload, @Nullable FanOut fanOut, List<Shard> shards, Measurement measurement) {
    String text() {
        Outcome total = measurement.total();
        int streams = Generator.streamsOf(shards).size();
        return String.format(
                Locale.ROOT,
                """
                load        %s, %,d a call, %,d connections, %s client, %s%s
                streams     %,d, with %,d shards in all
                done        %,d records, %,.1f MB, in %.2f s
                rate        %,.0f records/s, %,.1f MB/s
                latency     p50 %.2f ms, p90 %.2f ms, p99 %.2f ms, p99.9 %.2f ms, max %.2f ms
                not done    %,d records throttled, %,d records failed, %,d calls refused whole\
                """,
                workload.load(),
                workload.recordsPerCall(),
                workload.connections(),
                workload.driver(),
                workload.encoding(),
                fanOut == null ? "" : ", consumers: " + fanOut.consumers(),
                streams,
                shards.size(),
                total.records(),
                total.bytes() / 1e6,
                measurement.seconds(),
                measurement.recordsPerSecond(),
                measurement.megabytesPerSecond(),
                measurement.latencyMillis(50),
                measurement.latencyMillis(90),
                measurement.latencyMillis(99),
                measurement.latencyMillis(99.9),
                measurement.latencyMillis(100),
                total.throttledRecords(),
                total.failedRecords(),
                total.refusedCalls());
    }

    String json() {
        Outcome total = measurement.total();
        ObjectNode report = JsonNodeFactory.instance
                .objectNode()
                .put("load", workload.load().toString())
                .put("client", workload.driver().toString())
                .put("encoding", workload.encoding().toString())
                .put("connections", workload.connections())
                .put("recordsPerCall", workload.recordsPerCall())
                .put("shards", shards.size())
                .put("seconds", measurement.seconds())
                .put("records", total.records())
                .put("bytes", total.bytes())
                .put("recordsPerSecond", measurement.recordsPerSecond())
                .put("megabytesPerSecond", measurement.megabytesPerSecond())
                .put("throttledRecords", total.throttledRecords())
                .put("failedRecords", total.failedRecords())
                .put("refusedCalls", total.refusedCalls());
        if (fanOut != null) {
            report.put("consumers", fanOut.consumers());
        }
        report.putObject("latencyMillis")
                .put("p50", measurement.latencyMillis(50))
                .put("p90", measurement.latencyMillis(90))
                .put("p99", measurement.latencyMillis(99))
                .put("p999", measurement.latencyMillis(99.9))
                .put("max", measurement.latencyMillis(100));
        Generator.streamsOf(shards).forEach(report.putArray("streams")::add);
        return report.toString();
    }
}
