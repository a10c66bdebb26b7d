package dev.millrace.firehose.destination;

import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.firehose.output.Failure;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** The records of one request. Every attempt at a batch cuts the same ones. */
public final class RequestBatch {
    private final DeliveryAttempt shipment;
    private final Batch.Part part;
    private final int number;
    private final String errorType;
    private final List<Item> items;
    private final Tries tries;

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

        /** Is the same at each try, and no other record's. */
        public String id() {
            return shipment.idOf(record);
        }

        /** Names it in the error output. */
        public String sourceId() {
            return shipment.sourceIdOf(record);
        }

        /** Keeps it out of later tries, as delivered. */
        public void settle() {
            tries.settled().set(index);
        }

        /** Sends it to the error output, without another try. */
        public void reject(String code, String message) {
            tries.settled().set(index);
            tries.rejections().put(index, new Failure(errorType, code, message).after(tries.failures() + 1));
        }

        boolean isPending() {
            return !tries.settled().get(index);
        }

        Optional<Failure> rejection() {
            return Optional.ofNullable(tries.rejections().get(index));
        }
    }

    RequestBatch(DeliveryAttempt shipment, Batch.Part part, int number, String errorType, List<SourceRecord> records) {
        this.shipment = shipment;
        this.part = part;
        this.number = number;
        this.errorType = errorType;
        this.tries = shipment.triesOf(id());
        this.items = IntStream.range(0, records.size())
                .mapToObj(index -> new Item(index, records.get(index)))
                .toList();
    }

    public DeliveryAttempt shipment() {
        return shipment;
    }

    /** Is the same at each try, and no other parcel's. */
    public String id() {
        return part.id() + "/" + number;
    }

    /** As text, it sorts after that of every parcel before it. It starts with the batch's number, which a restore repeats. */
    public String rank() {
        return "%019d/%s/%09d".formatted(shipment.batch().number(), part.rank(), number);
    }

    public List<Item> pending() {
        return tries.settled().isEmpty()
                ? items
                : items.stream().filter(Item::isPending).toList();
    }

    /** Pauses a destination that polls for an answer, for longer each time, unless the delivery should end. */
    public void pauseBeforePoll(int polls) {
        shipment.batch().checkWanted();
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(1000, 10L << Math.min(polls, 10))));
    }

    List<Item> items() {
        return items;
    }

    Tries tries() {
        return tries;
    }
}
