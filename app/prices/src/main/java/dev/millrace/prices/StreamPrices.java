package dev.millrace.prices;

import dev.millrace.base.metrics.Volume;
import dev.millrace.streams.activity.StreamActivity;
import dev.millrace.streams.catalog.Retention;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prices each way to do one stream's work. */
public final class StreamPrices {
    private static final List<Plan.Mode> STREAM_MODES =
            List.of(Plan.Mode.PROVISIONED, Plan.Mode.STANDARD, Plan.Mode.ADVANTAGE);
    private static final int MAX_CONSUMERS = 20;
    private static final int MAX_ADVANTAGE_CONSUMERS = 50;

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

    /**
     * Returns each mode with channels, then Firehose alone, then each mode with Firehose in place of one channel or
     * both.
     *
     * @param firehose the Firehose stream that would replace the stream, or make its one delivery
     */
    public static List<Plan> plansOf(StreamLoad stream, FirehoseLoad firehose, Rates rates) {
        List<Plan> plans = new ArrayList<>();
        String objection = firehose.needsFirehose() ? "Only Firehose reads Kafka, converts and partitions." : null;
        STREAM_MODES.forEach(mode -> plans.add(plan(mode, "", stream, List.of(), objection, rates)));

        boolean both = stream.toS3() && stream.toTable();
        Bill alone = firehose.price(rates);
        plans.add(new Plan(
                Plan.Mode.FIREHOSE,
                both || stream.needsStream() || stream.retentionHours() > Retention.MIN_HOURS
                        ? alone.objecting(
                                "Firehose feeds one destination and no reader, and keeps nothing to read again.")
                        : alone,
                Plan.Traffic.NONE));
        if ((!stream.toS3() && !stream.toTable()) || firehose.tariff() == FirehoseLoad.Tariff.FROM_KAFKA) {
            return plans;
        }

        Bill toS3 = FirehoseLoad.of(stream.written(), FirehoseLoad.Tariff.PLAIN).price(rates);
        for (Plan.Mode mode : STREAM_MODES) {
            plans.add(plan(
                    mode,
                    " + Firehose",
                    stream.withFirehose(stream.toS3(), stream.toTable()),
                    both ? List.of(toS3, alone) : List.of(alone),
                    null,
                    rates));
            if (both && mode != Plan.Mode.PROVISIONED) {
                plans.add(
                        plan(mode, " + Firehose to S3", stream.withFirehose(true, false), List.of(toS3), null, rates));
                plans.add(plan(
                        mode,
                        " + Firehose to the table",
                        stream.withFirehose(false, true),
                        List.of(alone),
                        null,
                        rates));
            }
        }
        return plans;
    }

    private static Plan plan(
            Plan.Mode mode,
            String suffix,
            StreamLoad stream,
            List<Bill> firehoses,
            @Nullable String objection,
            Rates rates) {
        boolean advantage = mode == Plan.Mode.ADVANTAGE;
        Bill own = advantage
                ? advantage(stream, rates)
                : mode == Plan.Mode.STANDARD ? standard(stream, rates) : provisioned(stream, rates);
        int mostConsumers = advantage ? MAX_ADVANTAGE_CONSUMERS : MAX_CONSUMERS;
        if (objection != null) {
            own = own.objecting(objection);
        } else if (stream.fanOutConsumers() > mostConsumers) {
            own = own.objecting("In this mode a stream has at most " + mostConsumers + " fan-out consumers.");
        }
        Volume written = stream.written();
        return new Plan(
                mode,
                Bill.sum(
                        mode.title() + suffix,
                        Stream.concat(Stream.of(own), firehoses.stream()).toList()),
                advantage
                        ? new Plan.Traffic(
                                written.onDemandBytes(), written.bytes(), stream.polledBytes() + stream.pushedBytes())
                        : Plan.Traffic.NONE);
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
        return bill.finish(
                Plan.Mode.PROVISIONED.title(),
                stream.toS3() || stream.toTable() ? "A channel needs an on-demand stream." : null);
    }

    private static Bill standard(StreamLoad stream, Rates rates) {
        Bill.Draft bill = new Bill.Draft(rates);
        bill.add("Streams", Rates.MONTH_HOURS, Rate.STANDARD_STREAM);
        addTraffic(stream, STANDARD_RATES, rates, bill);
        return bill.finish(Plan.Mode.STANDARD.title(), null);
    }

    private static Bill advantage(StreamLoad stream, Rates rates) {
        Bill.Draft bill = new Bill.Draft(rates);
        addTraffic(stream, ADVANTAGE_RATES, rates, bill);
        return bill.finish(Plan.Mode.ADVANTAGE.title(), null);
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
}
