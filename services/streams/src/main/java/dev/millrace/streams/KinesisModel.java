package dev.millrace.streams;

import dev.millrace.wire.model.Constraints;

/** What AWS's model of the Kinesis API demands of requests. */
public final class KinesisModel {
    static final Constraints CONSTRAINTS = Constraints.load(KinesisModel.class, "constraints.tsv");

    /** The largest record that any stream can be set to take. */
    public static final int MAX_RECORD_KIB = Math.toIntExact(
            CONSTRAINTS.of("UpdateMaxRecordSizeRequest.MaxRecordSizeInKiB").max());

    private KinesisModel() {}
}
