package dev.millrace.bench.load;

/** The shape of a run's calls. */
public record Workload(
        Load load, Driver driver, Encoding encoding, int connections, int recordsPerCall, int recordBytes) {
    public static final int USUAL_RECORD_BYTES = 1024;

    private static final int MOST_RECORD_BYTES = 10 << 20;
    // Under the 5 MiB a call that older servers take, with room for the keys and for base64.
    private static final int BACKLOG_BYTES_PER_CALL = 4 << 20;

    public Workload {
        requireWithin("--connections", connections, 10_000);
        requireWithin("--record-size", recordBytes, MOST_RECORD_BYTES);
        requireWithin(
                "--records-per-call",
                recordsPerCall,
                switch (load) {
                    case PUT_RECORDS, PUT_RECORD_BATCH -> Math.min(500, MOST_RECORD_BYTES / recordBytes);
                    case PUT_RECORD, FAN_OUT -> 1;
                    case GET_RECORDS -> 10_000;
                });
    }

    /** What {@code millrace bench LOAD} runs. */
    public static Workload usual(Load load) {
        return new Workload(
                load,
                Driver.REPLAY,
                Encoding.JSON,
                load.usualConnections(),
                load.usualRecordsPerCall(),
                USUAL_RECORD_BYTES);
    }

    public Workload throughSdk() {
        return new Workload(load, Driver.SDK, Encoding.CBOR, connections, recordsPerCall, recordBytes);
    }

    public Workload inCbor() {
        return new Workload(load, driver, Encoding.CBOR, connections, recordsPerCall, recordBytes);
    }

    public Workload withConnections(int count) {
        return new Workload(load, driver, encoding, count, recordsPerCall, recordBytes);
    }

    public Workload withRecordBytes(int bytes) {
        return new Workload(load, driver, encoding, connections, recordsPerCall, bytes);
    }

    /** The quickest way to write the records that this workload is to read. */
    public Workload backlogWriter() {
        Load puts = Load.PUT_RECORDS;
        int perCall = Math.max(1, Math.min(puts.usualRecordsPerCall(), BACKLOG_BYTES_PER_CALL / recordBytes));
        return new Workload(puts, Driver.REPLAY, encoding, puts.usualConnections(), perCall, recordBytes);
    }

    private static void requireWithin(String option, int value, int most) {
        if (value < 1 || value > most) {
            throw new BenchFailure("%s must be from 1 to %d here, not %d".formatted(option, most, value));
        }
    }
}
