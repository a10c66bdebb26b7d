package dev.millrace.bench.load;

import java.util.Set;

/**
 * What became of a call, or of many.
 *
 * @param records those acknowledged or returned, and no others
 * @param bytes the data of those records, without keys or encoding
 * @param refusedCalls calls throttled or failed as a whole
 */
public record Outcome(long records, long bytes, long throttledRecords, long failedRecords, long refusedCalls) {
    static final Outcome NOTHING = done(0, 0);

    private static final Set<String> THROTTLING = Set.of(
            "ProvisionedThroughputExceededException",
            "LimitExceededException",
            "ThrottlingException",
            "KMSThrottlingException");

    public static Outcome done(long records, long bytes) {
        return new Outcome(records, bytes, 0, 0, 0);
    }

    /** A PutRecords call that was answered entry by entry. */
    public static Outcome ofEntries(Workload workload, int entries, long refused, long throttled) {
        if (entries != workload.recordsPerCall() || refused > entries) {
            throw new BenchFailure("PutRecords of %d records was answered with %d results, %d of them failed"
                    .formatted(workload.recordsPerCall(), entries, refused));
        }
        long written = entries - refused;
        return new Outcome(written, written * workload.recordBytes(), throttled, refused - throttled, 0);
    }

    /** A call answered with an error. An error that is the caller's fault would only recur, so it ends the run. */
    public static Outcome ofError(Workload workload, int status, String type, String message) {
        int sent = workload.load() == Load.GET_RECORDS ? 0 : workload.recordsPerCall();
        if (isThrottling(type)) {
            return new Outcome(0, 0, sent, 0, 1);
        }
        if (status >= 500) {
            return new Outcome(0, 0, 0, sent, 1);
        }
        throw new BenchFailure(
                "%s was refused with HTTP %d %s %s".formatted(workload.load().operation(), status, type, message));
    }

    public static boolean isThrottling(String errorType) {
        // The protocol allows a namespace before the name.
        return THROTTLING.contains(errorType.substring(errorType.indexOf('#') + 1));
    }

    public boolean anyRefused() {
        return throttledRecords + failedRecords + refusedCalls > 0;
    }

    public Outcome plus(Outcome other) {
        return new Outcome(
                records + other.records,
                bytes + other.bytes,
                throttledRecords + other.throttledRecords,
                failedRecords + other.failedRecords,
                refusedCalls + other.refusedCalls);
    }
}
