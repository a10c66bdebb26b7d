package dev.millrace.server.cost;

import dev.millrace.base.metrics.Volume;
import dev.millrace.streams.activity.StreamActivity;
import dev.millrace.streams.catalog.Retention;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prices the streams of one account and region in each capacity mode. */
final class StreamPrices {
    static final String PROVISIONED = "Provisioned";
    static final String STANDARD = "On-demand Standard";
    static final String ADVANTAGE = "On-demand Advantage";

    private static final long EXTENDED_HOURS = StreamActivity.OLD.toHours();
    private static final String EXTENDED = "Retention up to 7 days";
    private static final String LONG = "Retention beyond 7 days";

    private record OnDemand(
            Rate writes, Rate reads, Rate fanOut, Rate extended, Rate longer, Rate toS3, Rate toTable) {}

    private static final OnDemand STANDARD_RATES = new OnDemand(
            Rate.STANDARD_WRITES,
            Rate.STANDARD_READS,
            Rate.STANDARD_FAN_OUT,
            Rate.STANDARD_EXTENDED_RETENTION,
            Rate.STANDARD_LONG_RETENTION,
            Rate.STANDARD_TO_S3,
            Rate.STANDARD_TO_TABLE);
    private static final OnDemand ADVANTAGE_RATES = new OnDemand(
            Rate.ADVANTAGE_WRITES,
            Rate.ADVANTAGE_READS,
            Rate.ADVANTAGE_FAN_OUT,
            Rate.ADVANTAGE_EXTENDED_RETENTION,
            Rate.ADVANTAGE_LONG_RETENTION,
            Rate.ADVANTAGE_TO_S3,
            Rate.ADVANTAGE_TO_TABLE);

    private StreamPrices() {}

    static List<Bill> of(List<StreamLoad> streams, Rates rates) {
        List<Bill> provisioned =
                streams.stream().map(stream -> provisioned(stream, rates)).toList();
        return List.of(
                Bill.sum(
                        PROVISIONED,
                        provisioned,
                        provisioned.stream()
                                .map(Bill::objection)
                                .filter(Objects::nonNull)
                                .findFirst()
                                .orElse(null)),
                Bill.sum(
                        STANDARD,
                        streams.stream().map(stream -> standard(stream, rates)).toList(),
                        null),
                Bill.sum(
                        ADVANTAGE,
                        Stream.concat(
                                        streams.stream().map(stream -> advantage(stream, rates)),
                                        Stream.of(shortfall(streams, rates)))
                                .toList(),
                        null));
    }

    private static Bill provisioned(StreamLoad stream, Rates rates) {
        Volume written = stream.written();
        double shardHours = (double) stream.shards() * Rates.MONTH_HOURS;
        double millions = Rates.MONTH_SECONDS / 1e6;
        Bill.Draft bill = new Bill.Draft(rates);
        bill.add("Shards", shardHours, Rate.PROVISIONED_SHARD);
        bill.addRounded(
                "Writes, in units of 25 KB",
                written.putUnits() * millions,
                written.bytes() / (Volume.KILOBYTES_PER_PUT_UNIT * rates.kilobyte()) * millions,
                Rate.PROVISIONED_WRITES);
        bill.add("Fan-out consumers", stream.fanOutConsumers() * shardHours, Rate.PROVISIONED_FAN_OUT_SHARD);
        bill.add("Fan-out reads", rates.monthly(stream.pushedBytes()), Rate.PROVISIONED_FAN_OUT);
        bill.add(
                EXTENDED,
                stream.retentionHours() > Retention.MIN_HOURS ? shardHours : 0,
                Rate.PROVISIONED_EXTENDED_RETENTION);
        bill.add(
                LONG,
                rates.gigabytes(stream.storedBetween(EXTENDED_HOURS, Retention.MAX_HOURS)),
                Rate.PROVISIONED_LONG_RETENTION);
        bill.add(
                "Reads of records over 7 days old", rates.monthly(stream.oldPolledBytes()), Rate.PROVISIONED_OLD_READS);
        return bill.finish(PROVISIONED, objectionToProvisioning(stream));
    }

    private static @Nullable String objectionToProvisioning(StreamLoad stream) {
        if (stream.toS3() || stream.toTable()) {
            return "A channel needs an on-demand stream.";
        }
        int needed = StreamLoad.shardsFor(stream.written(), stream.polledBytes());
        return needed > stream.shards()
                ? "This traffic needs " + needed + " shards, not " + stream.shards() + "."
                : null;
    }

    private static Bill standard(StreamLoad stream, Rates rates) {
        Bill.Draft bill = new Bill.Draft(rates);
        bill.add("Streams", Rates.MONTH_HOURS, Rate.STANDARD_STREAM);
        addTraffic(stream, STANDARD_RATES, rates, bill);
        return bill.finish(STANDARD, null);
    }

    private static Bill advantage(StreamLoad stream, Rates rates) {
        Bill.Draft bill = new Bill.Draft(rates);
        addTraffic(stream, ADVANTAGE_RATES, rates, bill);
        return bill.finish(ADVANTAGE, null);
    }

    private static void addTraffic(StreamLoad stream, OnDemand mode, Rates rates, Bill.Draft bill) {
        double written = rates.monthly(stream.written().bytes());
        bill.addRounded(
                "Writes, in steps of 1 KB", rates.monthly(stream.written().onDemandBytes()), written, mode.writes());
        bill.add("Polled reads", rates.monthly(stream.polledBytes()), mode.reads());
        bill.add("Fan-out reads", rates.monthly(stream.pushedBytes()), mode.fanOut());
        bill.add(EXTENDED, rates.gigabytes(stream.storedBetween(Retention.MIN_HOURS, EXTENDED_HOURS)), mode.extended());
        bill.add(LONG, rates.gigabytes(stream.storedBetween(EXTENDED_HOURS, Retention.MAX_HOURS)), mode.longer());
        bill.add("Channel to S3", stream.toS3() ? written : 0, mode.toS3());
        bill.add("Channel to a table", stream.toTable() ? written : 0, mode.toTable());
    }

    /** The minimum is the account's, so all of its streams count towards it. */
    private static Bill shortfall(List<StreamLoad> streams, Rates rates) {
        double minimum = rates.advantageMinimumMibps() * (1 << 20);
        double written = streams.stream()
                .mapToDouble(stream -> stream.written().onDemandBytes())
                .sum();
        double read = streams.stream()
                .mapToDouble(stream -> stream.polledBytes() + stream.pushedBytes())
                .sum();
        Bill.Draft bill = new Bill.Draft(rates);
        bill.add("Writes short of the minimum", rates.monthly(minimum - written), Rate.ADVANTAGE_WRITES);
        double exact =
                streams.stream().mapToDouble(stream -> stream.written().bytes()).sum();
        bill.excuseRounding(
                rates.monthly(Math.min(minimum, written) - Math.min(minimum, exact)), Rate.ADVANTAGE_WRITES);
        bill.add("Reads short of the minimum", rates.monthly(minimum - read), Rate.ADVANTAGE_READS);
        return bill.finish(ADVANTAGE, null);
    }
}
