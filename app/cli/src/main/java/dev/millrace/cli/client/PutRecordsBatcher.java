package dev.millrace.cli.client;

import dev.millrace.base.Reason;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;

/**
 * Sends lines by PutRecords. An entry that fails goes again in the next call, which new lines fill up. One thread uses it.
 *
 * <p>PutRecords may refuse one entry and store the next. So a call has at most one line of each key, and a key's next
 * line waits until the one before it is acknowledged.
 */
final class PutRecordsBatcher {
    private static final int MAX_ENTRIES = 500;
    // The batcher reads ahead of lines that wait for their key, so that other keys can fill the call.
    private static final int MAX_PENDING_LINES = 20_000;
    private static final int MAX_BYTES = 5 << 20;
    private static final long PAUSE_MILLIS_IF_ALL_FAIL = 100;
    // A call may have only one line, and a shard has room for one more every millisecond.
    private static final long FIRST_PAUSE_MILLIS = 4;

    private final Connection connection;
    private final StreamName stream;
    private final RetryPacer pacer;
    private final Consumer<LineProducer.Totals> onProgress;
    // By partition key. No queue is empty.
    private final Map<String, Deque<Pending>> pending = new LinkedHashMap<>();
    private int pendingLines;
    private long pendingBytes;
    private boolean gaveUp;
    private LineProducer.Totals totals = new LineProducer.Totals(0, 0, 0);

    private record Pending(long number, PutRecordsRequestEntry entry, int bytes) {}

    PutRecordsBatcher(Connection connection, StreamName stream, Consumer<LineProducer.Totals> onProgress) {
        this.connection = connection;
        this.stream = stream;
        this.pacer = new RetryPacer(connection.settings().retryTimeout(), FIRST_PAUSE_MILLIS);
        this.onProgress = onProgress;
    }

    /** {@code bytes} are those of the key and the data. */
    void add(long number, PutRecordsRequestEntry entry, int bytes) {
        while (pending.size() == MAX_ENTRIES
                || pendingLines == MAX_PENDING_LINES
                || (!pending.isEmpty() && pendingBytes + bytes > MAX_BYTES)) {
            send();
        }
        pending.computeIfAbsent(entry.partitionKey(), key -> new ArrayDeque<>(1))
                .add(new Pending(number, entry, bytes));
        pendingLines++;
        pendingBytes += bytes;
    }

    /** Returns once all that was added is acknowledged. */
    LineProducer.Totals drain() {
        while (!pending.isEmpty()) {
            send();
        }
        return totals;
    }

    boolean hasGivenUp() {
        return gaveUp;
    }

    private void send() {
        List<Pending> sent = firstOfEachKey();
        try {
            settle(
                    sent,
                    connection.call(kinesis -> kinesis.putRecords(request -> request.streamName(stream.name())
                                    .streamARN(stream.arn())
                                    .records(sent.stream().map(Pending::entry).toList()))
                            .records()));
        } catch (ClientException e) {
            gaveUp = true;
            throw new ClientException(
                    e.getMessage() + " (" + totals.lines() + " lines were put, among them all before line "
                            + firstOfEachKey().stream()
                                    .mapToLong(Pending::number)
                                    .min()
                                    .orElseThrow() + ")",
                    e);
        }
    }

    private List<Pending> firstOfEachKey() {
        return pending.values().stream().map(Deque::getFirst).toList();
    }

    private void settle(List<Pending> sent, List<PutRecordsResultEntry> results) {
        if (results.size() != sent.size()) {
            throw new ClientException("PutRecords did not answer for each record");
        }
        int failed = 0;
        String reason = "";
        long storedBytes = 0;
        for (int index = 0; index < results.size(); index++) {
            PutRecordsResultEntry result = results.get(index);
            if (result.errorCode() == null) {
                storedBytes += sent.get(index).bytes();
                pending.computeIfPresent(sent.get(index).entry().partitionKey(), (key, lines) -> {
                    lines.removeFirst();
                    return lines.isEmpty() ? null : lines;
                });
            } else {
                failed++;
                reason = result.errorCode() + ": " + result.errorMessage();
            }
        }
        int stored = results.size() - failed;
        pendingLines -= stored;
        pendingBytes -= storedBytes;
        totals = new LineProducer.Totals(
                totals.lines() + stored, totals.bytes() + storedBytes, totals.retries() + failed);
        onProgress.accept(totals);
        if (stored == 0) {
            pacer.pause(Reason.oneLine(reason));
        } else {
            pacer.reset();
            // The pause is proportional to the failures, so that one hot shard or one refused line hardly slows the
            // rest.
            RetryPacer.sleep(PAUSE_MILLIS_IF_ALL_FAIL * failed / MAX_ENTRIES);
        }
    }
}
