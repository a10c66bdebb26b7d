package dev.millrace.delivery.activity;

import static java.util.Comparator.comparingLong;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.base.metrics.Volume;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a delivery has done since its nodes started. It travels between nodes.
 *
 * @param outputs the latest objects and snapshots, newest first
 * @param errors the latest objects of dead letters, newest first
 */
public record DeliveryReport(
        long deliveredRecords,
        long failedRecords,
        @JsonProperty("products") List<WrittenOutput> outputs,
        List<WrittenOutput> errors,
        Usage usage) {
    private static final int MAX_OUTPUTS = 20;

    /**
     * What AWS would bill a Firehose stream for, as the average for a second since metering began.
     *
     * @param put by Direct PUT
     * @param read from the source
     */
    public record Usage(
            long sinceMillis, Volume put, Volume read, double writtenBytes, double objects, double jqSeconds) {
        Usage plus(Usage other) {
            return new Usage(
                    Math.min(sinceMillis, other.sinceMillis),
                    put.plus(other.put),
                    read.plus(other.read),
                    writtenBytes + other.writtenBytes,
                    objects + other.objects,
                    jqSeconds + other.jqSeconds);
        }
    }

    public DeliveryReport plus(DeliveryReport other) {
        return new DeliveryReport(
                deliveredRecords + other.deliveredRecords,
                failedRecords + other.failedRecords,
                latest(outputs, other.outputs),
                latest(errors, other.errors),
                usage.plus(other.usage));
    }

    public DeliveryReport withoutOutputs() {
        return new DeliveryReport(deliveredRecords, failedRecords, List.of(), List.of(), usage);
    }

    static List<WrittenOutput> latest(List<WrittenOutput> newer, List<WrittenOutput> older) {
        return Stream.concat(newer.stream(), older.stream())
                .sorted(comparingLong(WrittenOutput::millis).reversed())
                .limit(MAX_OUTPUTS)
                .toList();
    }
}
