package dev.millrace.firehose.model;

import dev.millrace.wire.model.Constraints;

/** The constraints that AWS's model of the Firehose API puts on requests. */
public final class FirehoseModel {
    public static final Constraints CONSTRAINTS = Constraints.loadRedacting(FirehoseModel.class, "constraints.tsv");

    /** The largest record that can be put. */
    public static final long MAX_RECORD_BYTES = CONSTRAINTS.of("Record.Data").max();

    private FirehoseModel() {}
}
