package dev.millrace.server.cost;

import static java.util.Comparator.comparingDouble;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The same work under several plans. {@code cheapest} is null if none of them can do it. */
public record Comparison(List<Bill> plans, @Nullable String cheapest) {
    static Comparison of(List<Bill> plans) {
        return new Comparison(
                plans,
                plans.stream()
                        .filter(bill -> bill.objection() == null)
                        .min(comparingDouble(Bill::dollars))
                        .map(Bill::plan)
                        .orElse(null));
    }

    /** Prices one stream, as if it were alone in its account, beside the Firehose stream that would take its place. */
    public static Comparison of(StreamLoad stream, FirehoseLoad firehose, Rates rates) {
        Stream<Bill> modes = StreamPrices.of(List.of(stream), rates).stream()
                .map(bill -> firehose.needsFirehose()
                        ? bill.objecting("Only Firehose reads Kafka, converts and partitions.")
                        : bill);
        Bill hose = firehose.price(rates);
        return of(Stream.concat(
                        modes,
                        Stream.of(
                                stream.needsStream()
                                        ? hose.objecting(
                                                "Firehose feeds one destination, and keeps nothing to read again.")
                                        : hose))
                .toList());
    }
}
