package dev.millrace.prices;

import java.util.Locale;

/** AWS's prices in us-east-1, in dollars, as of {@link Rates#BUILT_IN}'s date. */
public enum Rate {
    PROVISIONED_SHARD(0.015, "shard-hour"),
    PROVISIONED_WRITES(0.014, "million units"),
    PROVISIONED_FAN_OUT_SHARD(0.015, "consumer-shard-hour"),
    PROVISIONED_FAN_OUT(0.013, "GB"),
    PROVISIONED_EXTENDED_RETENTION(0.02, "shard-hour"),
    PROVISIONED_LONG_RETENTION(0.023, "GB-month"),
    PROVISIONED_OLD_READS(0.021, "GB"),
    STANDARD_STREAM(0.04, "stream-hour"),
    STANDARD_WRITES(0.08, "GB"),
    STANDARD_READS(0.04, "GB"),
    STANDARD_FAN_OUT(0.04, "GB"),
    STANDARD_EXTENDED_RETENTION(0.10, "GB-month"),
    STANDARD_LONG_RETENTION(0.023, "GB-month"),
    STANDARD_TO_S3(0.0275, "GB"),
    STANDARD_TO_TABLE(0.035, "GB"),
    ADVANTAGE_WRITES(0.032, "GB"),
    ADVANTAGE_READS(0.016, "GB"),
    ADVANTAGE_FAN_OUT(0.016, "GB"),
    ADVANTAGE_EXTENDED_RETENTION(0.023, "GB-month"),
    ADVANTAGE_LONG_RETENTION(0.023, "GB-month"),
    ADVANTAGE_TO_S3(0.011, "GB"),
    ADVANTAGE_TO_TABLE(0.014, "GB"),
    FIREHOSE_INGEST(0.029, "GB"),
    FIREHOSE_FROM_KAFKA(0.055, "GB"),
    FIREHOSE_TO_ICEBERG(0.045, "GB"),
    FIREHOSE_TO_SNOWFLAKE(0.071, "GB"),
    FIREHOSE_CONVERSION(0.018, "GB"),
    FIREHOSE_DECOMPRESSION(0.00325, "GB"),
    FIREHOSE_PARTITIONING(0.020, "GB"),
    FIREHOSE_PARTITION_OBJECTS(0.005, "thousand objects"),
    FIREHOSE_JQ(0.07, "hour");

    private final double builtIn;
    private final String unit;

    Rate(double builtIn, String unit) {
        this.builtIn = builtIn;
        this.unit = unit;
    }

    /** Its name in a file of rates. */
    public String key() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public String unit() {
        return unit;
    }

    double builtIn() {
        return builtIn;
    }
}
