package dev.millrace.bench.load;

import java.util.EnumSet;
import java.util.Set;

/** The operation that a run repeats. */
public enum Load {
    PUT_RECORDS("put-records", "PutRecords", 8, 500),
    PUT_RECORD("put-record", "PutRecord", 64, 1),
    GET_RECORDS("get-records", "GetRecords", 4, 1_000),
    /** Single puts at a steady rate, timed until they reach subscribers. */
    FAN_OUT("fan-out", "PutRecord", 64, 1),
    /** Firehose's, which only its own benchmark runs. */
    PUT_RECORD_BATCH("put-record-batch", "PutRecordBatch", 8, 500);

    private final String argument;
    private final String operation;
    private final int usualConnections;
    private final int usualRecordsPerCall;

    Load(String argument, String operation, int usualConnections, int usualRecordsPerCall) {
        this.argument = argument;
        this.operation = operation;
        this.usualConnections = usualConnections;
        this.usualRecordsPerCall = usualRecordsPerCall;
    }

    public static Set<Load> ofKinesis() {
        return EnumSet.complementOf(EnumSet.of(PUT_RECORD_BATCH));
    }

    public String operation() {
        return operation;
    }

    public boolean isFirehose() {
        return this == PUT_RECORD_BATCH;
    }

    public boolean putsOneByOne() {
        return this == PUT_RECORD || this == FAN_OUT;
    }

    public int usualConnections() {
        return usualConnections;
    }

    public int usualRecordsPerCall() {
        return usualRecordsPerCall;
    }

    @Override
    public String toString() {
        return argument;
    }
}
