package dev.millrace.delivery.sinks;

import dev.millrace.base.Backoff;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.Batch;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.delivery.spi.Slice;
import dev.millrace.delivery.spi.WriteResult;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The records of one request that earlier attempts have not settled, and what the destination has said of each. */
public final class Request {
    private static final Backoff POLLS = new Backoff(10, 1000, 0);

    private final Slice slice;
    private final String errorType;
    private final List<Item> items = new ArrayList<>();
    private final BitSet settled = new BitSet();
    private final Map<Integer, RecordError> rejected = new HashMap<>();

    /** One record. */
    public final class Item {
        private final int index;
        private final SourceRecord record;

        private Item(int index, SourceRecord record) {
            this.index = index;
            this.record = record;
        }

        public SourceRecord record() {
            return record;
        }

        /** Marks it as delivered, which keeps it out of later attempts. */
        public void settle() {
            settled.set(index);
        }

        /** Sends it to the error output without another attempt. */
        public void reject(String code, String message) {
            settled.set(index);
            rejected.put(index, new RecordError(errorType, code, message));
        }
    }

    Request(Slice slice, String errorType) {
        this.errorType = errorType;
        this.slice = slice;
    }

    /** Is the same at each attempt, and no other request has it. */
    public String id() {
        return slice.id();
    }

    public Batch batch() {
        return slice.batch();
    }

    /** Sorts, as text, after the rank of every earlier request. It starts with the batch's number, which repeats after a restore. */
    public String rank() {
        return "%019d/%s/%09d".formatted(batch().number(), slice.parts().get(0).rank(), slice.request());
    }

    /** Returns the records that are neither settled nor rejected. */
    public List<Item> pending() {
        return settled.isEmpty()
                ? items
                : items.stream().filter(item -> !settled.get(item.index)).toList();
    }

    /** Pauses a sender that has polled for an answer {@code polls} times before, unless the delivery is cancelled. */
    public void pauseBeforePoll(int polls) {
        batch().fence().checkNotCancelled();
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLLS.pauseMillis(polls + 1)));
    }

    void add(SourceRecord record) {
        items.add(new Item(items.size(), record));
    }

    WriteResult result() {
        return new WriteResult(List.of(), Map.of(), settled, rejected);
    }
}
