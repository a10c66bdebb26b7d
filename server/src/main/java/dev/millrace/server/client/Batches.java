package dev.millrace.server.client;

import dev.millrace.delivery.scheduling.Reasons;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;

/** Sends lines by PutRecords. An entry that fails goes again in the next call, which new lines fill up. One thread uses it. */
final class Batches {
    private static final int MAX_ENTRIES = 500;
    private static final int MAX_BYTES = 5 << 20;
    private static final long PAUSE_MILLIS_IF_ALL_FAIL = 100;

    private final Connection connection;
    private final StreamName stream;
    private final Backoff backoff;
    private final Consumer<Upload.Totals> onProgress;
    private List<Pending> pending = new ArrayList<>();
    private long pendingBytes;
    private boolean gaveUp;
    private Upload.Totals totals = new Upload.Totals(0, 0, 0);

    private record Pending(long number, PutRecordsRequestEntry entry, int bytes) {}

    Batches(Connection connection, StreamName stream, Consumer<Upload.Totals> onProgress) {
        this.connection = connection;
        this.stream = stream;
        this.backoff = new Backoff(connection.settings().patience());
        this.onProgress = onProgress;
    }

    /** {@code bytes} are those of the key and the data. */
    void add(long number, PutRecordsRequestEntry entry, int bytes) {
        while (pending.size() == MAX_ENTRIES || (!pending.isEmpty() && pendingBytes + bytes > MAX_BYTES)) {
            send();
        }
        pending.add(new Pending(number, entry, bytes));
        pendingBytes += bytes;
    }

    /** Returns once all that was added is acknowledged. */
    Upload.Totals drain() {
        while (!pending.isEmpty()) {
            send();
        }
        return totals;
    }

    boolean hasGivenUp() {
        return gaveUp;
    }

    private void send() {
        try {
            settle(connection.call(kinesis -> kinesis.putRecords(request -> request.streamName(stream.name())
                            .streamARN(stream.arn())
                            .records(pending.stream().map(Pending::entry).toList()))
                    .records()));
        } catch (ClientException e) {
            gaveUp = true;
            throw new ClientException(
                    e.getMessage() + " (" + totals.lines() + " lines were put, among them all before line "
                            + pending.get(0).number() + ")",
                    e);
        }
    }

    private void settle(List<PutRecordsResultEntry> results) {
        if (results.size() != pending.size()) {
            throw new ClientException("PutRecords did not answer for each record");
        }
        List<Pending> failed = new ArrayList<>();
        String reason = "";
        long storedBytes = 0;
        for (int index = 0; index < results.size(); index++) {
            PutRecordsResultEntry result = results.get(index);
            if (result.errorCode() == null) {
                storedBytes += pending.get(index).bytes();
            } else {
                failed.add(pending.get(index));
                reason = result.errorCode() + ": " + result.errorMessage();
            }
        }
        int stored = results.size() - failed.size();
        pending = failed;
        pendingBytes -= storedBytes;
        totals = new Upload.Totals(
                totals.lines() + stored, totals.bytes() + storedBytes, totals.retries() + failed.size());
        onProgress.accept(totals);
        if (stored == 0) {
            backoff.pause(Reasons.oneLine(reason));
        } else {
            backoff.reset();
            // One hot shard among many should hardly slow the rest.
            Backoff.sleep(PAUSE_MILLIS_IF_ALL_FAIL * failed.size() / results.size());
        }
    }
}
