package dev.millrace.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.metrics.Volume;
import dev.millrace.prices.FirehoseLoad;
import dev.millrace.prices.Rates;
import dev.millrace.prices.StreamLoad;
import dev.millrace.streams.KinesisModel;
import dev.millrace.streams.activity.StreamActivity;
import dev.millrace.streams.catalog.Retention;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The workload that {@code millrace cost} prices. Invalid options throw IllegalArgumentException, with a message for
 * the user.
 */
@SuppressWarnings("FieldCanBeFinal") // picocli sets the fields.
final class WorkloadOptions {

    private static final double FIREHOSE_BUFFER_BYTES = 128 << 20;
    private static final double FIREHOSE_BUFFER_SECONDS = 300;

    @Option(
            names = "--records-per-second",
            paramLabel = "N",
            converter = Quantities.Count.class,
            description = "Records written each second.")
    private @Nullable Double records;

    @Option(
            names = "--record-size",
            paramLabel = "SIZE",
            converter = Quantities.Bytes.class,
            description = "Size of a record with its key, such as 1KB.")
    private @Nullable Double size;

    @Option(
            names = "--consumers",
            paramLabel = "N",
            description = "Readers that poll every record (default: 1, or 0 with fan-out or a delivery).")
    private @Nullable Integer consumers;

    @Option(names = "--fan-out-consumers", paramLabel = "N", description = "Readers by enhanced fan-out.")
    private int fanOutConsumers;

    @Option(
            names = "--shards",
            paramLabel = "N",
            description = "The least shards, if provisioned, as room for peaks (default: the fewest that fit).")
    private @Nullable Integer shards;

    @Option(
            names = "--retention",
            paramLabel = "TIME",
            converter = Quantities.Hours.class,
            description = "From 24h, the default, to 365d.")
    private double retentionHours = Retention.MIN_HOURS;

    @Option(
            names = "--old-reads",
            paramLabel = "SIZE",
            converter = Quantities.Bytes.class,
            description = "Data over 7 days old that is read again in a month, such as 500GB.")
    private double oldBytes;

    @Option(names = "--to-s3", description = "Deliver to S3, by a channel or by Firehose.")
    private boolean toS3;

    @Option(names = "--to-table", description = "Deliver to an Iceberg table, by a channel or by Firehose.")
    private boolean toTable;

    @Option(names = "--from-kafka", description = "Firehose reads a Kafka topic.")
    private boolean fromKafka;

    @Option(names = "--convert", description = "Firehose converts to Parquet or ORC.")
    private boolean converts;

    @Option(names = "--partitions", paramLabel = "N", description = "Firehose has this many dynamic partitions active.")
    private int partitions;

    @Option(
            names = "--jq-hours",
            paramLabel = "N",
            converter = Quantities.Count.class,
            description = "Hours that its jq query runs in a month.")
    private double jqHours;

    StreamLoad stream(Rates rates) {
        if (records == null || size == null) {
            throw new IllegalArgumentException("--records-per-second and --record-size are required");
        }
        boolean writesObjects = toS3 || converts || partitions > 0;
        int polling = requireNonNullElse(consumers, fanOutConsumers > 0 || writesObjects || toTable ? 0 : 1);
        require(size >= 1 && size <= KinesisModel.MAX_RECORD_KIB << 10, "--record-size must be from 1 byte to 10 MiB");
        require(polling >= 0 && fanOutConsumers >= 0, "A number of consumers cannot be negative");
        require(shards == null || shards > 0, "--shards must be at least 1");
        require(
                retentionHours >= Retention.MIN_HOURS && retentionHours <= Retention.MAX_HOURS,
                "--retention must be from 24h to 365d");
        require(
                oldBytes == 0 || retentionHours > StreamActivity.OLD.toHours(),
                "--old-reads needs a --retention of more than 7d");
        Volume written = new Volume.Counter(rates.kilobyte())
                .add((int) Math.round(size))
                .total()
                .times(records);
        double old = oldBytes / Rates.MONTH_SECONDS;
        double polled = polling * written.bytes() + old;
        return new StreamLoad(
                written,
                polled,
                old,
                fanOutConsumers * written.bytes(),
                fanOutConsumers,
                requireNonNullElse(shards, 1),
                (int) Math.ceil(retentionHours),
                writesObjects,
                toTable,
                // One consumer is assumed by default. Unless the user asked for it, it may just as well be Firehose's
                // destination.
                fanOutConsumers > 0 || (consumers != null && consumers > 0));
    }

    FirehoseLoad firehose(StreamLoad stream) {
        require(partitions >= 0, "--partitions cannot be negative");
        require(jqHours == 0 || partitions > 0, "--jq-hours needs --partitions");
        require(
                !toTable || (!converts && partitions == 0),
                "--convert and --partitions are for S3, not for --to-table");
        double bytes = stream.written().bytes();
        return new FirehoseLoad(
                stream.written(),
                fromKafka
                        ? FirehoseLoad.Tariff.FROM_KAFKA
                        : FirehoseLoad.inPlaceOf(stream).tariff(),
                converts,
                false,
                partitions == 0
                        ? null
                        : new FirehoseLoad.Partitioning(
                                bytes,
                                Math.max(partitions / FIREHOSE_BUFFER_SECONDS, bytes / FIREHOSE_BUFFER_BYTES),
                                jqHours / Rates.MONTH_HOURS));
    }

    private static void require(boolean valid, String rule) {
        if (!valid) {
            throw new IllegalArgumentException(rule);
        }
    }
}
