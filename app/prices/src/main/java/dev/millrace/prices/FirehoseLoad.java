package dev.millrace.prices;

import dev.millrace.base.metrics.Volume;
import dev.millrace.firehose.model.FirehoseModel;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A Firehose stream and its steady traffic, described or metered. The volume is for one second.
 *
 * @param partitioning null without dynamic partitioning
 */
public record FirehoseLoad(
        Volume ingested,
        Tariff tariff,
        boolean converts,
        boolean decompresses,
        @Nullable Partitioning partitioning) {

    /** What sets the price of a GB. Only the plain tariff rounds records up. */
    public enum Tariff {
        PLAIN,
        FROM_KAFKA,
        TO_ICEBERG,
        TO_SNOWFLAKE
    }

    /** Each component is an amount per second. */
    public record Partitioning(double deliveredBytes, double objects, double jqSeconds) {}

    /** Returns the Firehose load that would deliver the same records in place of the stream. */
    public static FirehoseLoad inPlaceOf(StreamLoad stream) {
        return of(stream.written(), stream.toTable() ? Tariff.TO_ICEBERG : Tariff.PLAIN);
    }

    static FirehoseLoad of(Volume ingested, Tariff tariff) {
        return new FirehoseLoad(ingested, tariff, false, false, null);
    }

    boolean needsFirehose() {
        return tariff == Tariff.FROM_KAFKA || converts || partitioning != null;
    }

    public Bill price(Rates rates) {
        double exact = rates.monthly(ingested.bytes());
        double rounded = rates.monthly(ingested.firehoseBytes());
        Bill.Draft bill = new Bill.Draft(rates);
        switch (tariff) {
            case PLAIN -> bill.addRounded("Ingestion, in steps of 5 KB", rounded, exact, Rate.FIREHOSE_INGEST);
            case FROM_KAFKA -> bill.add("Ingestion from Kafka", exact, Rate.FIREHOSE_FROM_KAFKA);
            case TO_ICEBERG -> bill.add("Delivery to Iceberg", exact, Rate.FIREHOSE_TO_ICEBERG);
            case TO_SNOWFLAKE -> bill.add("Delivery to Snowflake", exact, Rate.FIREHOSE_TO_SNOWFLAKE);
        }
        if (converts) {
            bill.addRounded("Conversion, in steps of 5 KB", rounded, exact, Rate.FIREHOSE_CONVERSION);
        }
        bill.add("Decompression", decompresses ? exact : 0, Rate.FIREHOSE_DECOMPRESSION);
        if (partitioning != null) {
            bill.add("Partitioning", rates.monthly(partitioning.deliveredBytes()), Rate.FIREHOSE_PARTITIONING);
            bill.add(
                    "Partitioned objects",
                    partitioning.objects() * Rates.MONTH_SECONDS / 1000,
                    Rate.FIREHOSE_PARTITION_OBJECTS);
            bill.add("jq", partitioning.jqSeconds() * Rates.MONTH_HOURS, Rate.FIREHOSE_JQ);
        }
        long most = FirehoseModel.MAX_RECORD_BYTES;
        boolean tooLarge = tariff != Tariff.FROM_KAFKA && ingested.bytes() > most * ingested.records();
        return bill.finish(
                "Firehose",
                tooLarge ? String.format(Locale.ROOT, "Firehose takes no record over %,d KiB.", most >> 10) : null);
    }
}
