package dev.millrace.channels.sinks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.base.BadRecordException;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.Destination;
import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.kinesis.KinesisRecords;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Output;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;

/** Where a channel reports the records that it cannot deliver: for each batch, one object for each error code. */
public final class DeadLetterQueue {
    private static final DateTimeFormatter HOUR =
            DateTimeFormatter.ofPattern("/uuuu/MM/dd/HH/", Locale.ROOT).withZone(ZoneOffset.UTC);

    private final Buckets buckets;
    private final Channel channel;
    private final Destination.DeadLetterTarget target;
    private final WriteOptions options;

    /** Takes a record, or throws {@link BadRecordException} without having taken any of it. */
    interface Intake {
        void accept(ByteBuffer data) throws IOException;
    }

    public DeadLetterQueue(Buckets buckets, Channel channel) {
        Destination destination = channel.definition().destination();
        this.buckets = buckets;
        this.channel = channel;
        this.target = destination.deadLetters();
        this.options = new WriteOptions(target.bucket().owner(), null, destination.kmsKeyId());
    }

    public ObjectId objectOf(BadRecordException.Code code, Instant time, UUID batch) {
        return new ObjectId(
                target.bucket().name(),
                target.prefix() + code + HOUR.format(time)
                        + channel.definition().name() + "-" + batch + ".json");
    }

    void prepare() throws IOException {
        buckets.require(
                objectOf(
                        BadRecordException.Code.MISSING_REQUIRED_FIELD,
                        Instant.EPOCH,
                        channel.arn().uuid()),
                options);
    }

    /** Offers each record of a batch to {@code intake}, and returns those that it refused, by code, once they are durably here. */
    Map<String, Amount> sift(Batch batch, Intake intake) throws IOException {
        if (batch.isReplay()) {
            discardUnfinished(batch);
        }
        try (Letters letters = new Letters(batch, intake)) {
            batch.forEach(letters);
            batch.checkWanted();
            letters.commit();
            batch.noteOffered(letters.offered.total());
            Map<String, Amount> refused = new TreeMap<>();
            letters.refused.forEach((code, some) -> refused.put(code.name(), some.total()));
            return refused;
        }
    }

    /** Counts a batch that an earlier attempt has delivered, whose {@link #sift} returned this. It writes nothing. */
    void recount(Batch batch, Map<String, Amount> refused) throws IOException {
        recountBy(batch, data -> {});
        refused.forEach((code, amount) -> noteRefused(batch, BadRecordException.Code.valueOf(code), amount));
    }

    /** As {@link #recount}, where {@code check} refuses the same records at every attempt. */
    void recountBy(Batch batch, Intake check) throws IOException {
        // Records that were trimmed after their delivery would count as expired.
        if (!batch.mayHaveExpired()) {
            try (Letters uncommitted = new Letters(batch, check)) {
                batch.forEach(uncommitted);
                batch.noteOffered(uncommitted.offered.total());
                uncommitted.refused.forEach((code, some) -> noteRefused(batch, code, some.total()));
            }
        }
    }

    private void noteRefused(Batch batch, BadRecordException.Code code, Amount amount) {
        batch.ledger().refused(objectOf(code, batch.time(), batch.id()), code.name(), amount);
    }

    void discardUnfinished(Batch batch) throws IOException {
        buckets.discardUnfinished(
                new ObjectId(target.bucket().name(), target.prefix()),
                object -> object.key().endsWith(batch.id() + ".json"));
    }

    private final class Letters implements Batch.Visitor, AutoCloseable {
        private final Map<BadRecordException.Code, ObjectWriter> objects = new EnumMap<>(BadRecordException.Code.class);
        private final Map<BadRecordException.Code, Amount.Counter> refused =
                new EnumMap<>(BadRecordException.Code.class);
        private final Amount.Counter offered = new Amount.Counter();
        private final boolean unpacks = channel.definition().input().format() != RecordFormatType.BYTE_ARRAY;
        private final String channelArn = channel.arn().toString();
        private final String streamArn = channel.source().stream().toString();
        private final Batch batch;
        private final Intake intake;

        Letters(Batch batch, Intake intake) {
            this.batch = batch;
            this.intake = intake;
        }

        @Override
        public void visit(SourceRecord record) {
            if (unpacks) {
                KinesisRecords.unpack(record, this::offer);
            } else {
                offer(record);
            }
        }

        @Override
        public void visitDamage(SourceRecord place, String reason) {
            offered.add(0);
            add(place, 0, new BadRecordException(BadRecordException.Code.STORED_DATA_DAMAGED, reason));
        }

        private void offer(SourceRecord record) {
            int size = record.data().remaining();
            offered.add(size);
            try {
                intake.accept(record.data());
            } catch (BadRecordException e) {
                add(record, size, e);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void add(SourceRecord record, int size, BadRecordException error) {
            refused.computeIfAbsent(error.code(), first -> new Amount.Counter()).add(size);
            ByteArrayOutputStream line = new ByteArrayOutputStream(512);
            Encoding.JSON.encode(line, out -> describe(record, error, out));
            line.write('\n');
            try {
                ObjectWriter object = objects.get(error.code());
                if (object == null) {
                    object = buckets.write(objectOf(error.code(), batch.time(), batch.id()), options);
                    objects.put(error.code(), object);
                }
                line.writeTo(object.keptOpen());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private void describe(SourceRecord record, BadRecordException error, Output out) throws IOException {
            out.name("channelArn").writeString(channelArn);
            out.name("streamArn").writeString(streamArn);
            out.name("shardId").writeString(KinesisRecords.shardId(record));
            out.name("sequenceNumber").writeString(KinesisRecords.sequenceNumber(record));
            if (record.subSequenceNumber() != null) {
                out.name("subSequenceNumber").writeLong(record.subSequenceNumber());
            }
            if (record.key().hasRemaining()) {
                out.name("partitionKey")
                        .writeString(UTF_8.decode(record.boundedKey()).toString());
            }
            out.name("approximateArrivalTimestamp")
                    .writeString(Instant.ofEpochMilli(record.arrivalMillis()).toString());
            out.name("errorCode").writeString(error.code().name());
            out.name("errorMessage").writeString(String.valueOf(error.getMessage()));
        }

        /** An earlier attempt may have refused what this one took, if a schema version has appeared since. */
        void commit() throws IOException {
            for (BadRecordException.Code code : BadRecordException.Code.values()) {
                ObjectWriter object = objects.get(code);
                ObjectId id = objectOf(code, batch.time(), batch.id());
                if (object != null) {
                    object.commit();
                    batch.ledger().wrote(id, object.keptBytes());
                    noteRefused(batch, code, requireNonNull(refused.get(code)).total());
                } else if (batch.isReplay() && !batch.mayHaveExpired() && buckets.confirm(id)) {
                    buckets.delete(id);
                    batch.ledger().deleted(id);
                }
            }
        }

        @Override
        public void close() {
            objects.values().forEach(ObjectWriter::close);
        }
    }
}
