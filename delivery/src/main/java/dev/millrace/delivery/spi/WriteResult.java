package dev.millrace.delivery.spi;

import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.activity.WrittenOutput;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/**
 * What an attempt has done.
 *
 * @param outputs the objects and snapshots that it wrote. One of the kind {@code ERRORS} means that the sink has reported all of the
 *     slice's records there, and delivered none.
 * @param earlierRejections what was given to the {@link BatchWriter#commit} of an earlier attempt, if that attempt's commit counts
 * @param settled the records of a request that must not be sent again, by the order in which they were written
 * @param rejected the errors of those settled records that the destination refused
 */
public record WriteResult(
        List<WrittenOutput> outputs,
        Map<String, Amount> earlierRejections,
        BitSet settled,
        Map<Integer, RecordError> rejected) {
    public static final WriteResult EMPTY = of(List.of());

    public static WriteResult of(List<WrittenOutput> outputs) {
        return new WriteResult(outputs, Map.of(), new BitSet(), Map.of());
    }

    public static WriteResult ofEarlierAttempt(Map<String, Amount> rejections) {
        return new WriteResult(List.of(), rejections, new BitSet(), Map.of());
    }
}
