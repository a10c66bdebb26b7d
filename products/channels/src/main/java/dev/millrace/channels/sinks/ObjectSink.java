package dev.millrace.channels.sinks;

import dev.millrace.base.json.RecordText;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.Destination;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.UUID;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;

/** Writes each batch as one object, with its records as they came. Its dead letters are written before it. */
public final class ObjectSink implements ChannelSink {
    private final ByteBuffer lineEnd = ByteBuffer.wrap(new byte[] {'\n'});
    private final Buckets buckets;
    private final Destination.ObjectTarget target;
    private final RecordFormatType format;
    private final KeyTemplate keys;
    private final WriteOptions options;
    private final UUID anyBatch;
    private final DeadLetterQueue deadLetters;

    public ObjectSink(Buckets buckets, Channel channel, Destination.ObjectTarget target) {
        this.buckets = buckets;
        this.target = target;
        this.anyBatch = channel.arn().uuid();
        this.format = channel.definition().input().format();
        this.keys = new KeyTemplate(channel.arn(), channel.definition(), target);
        this.options = new WriteOptions(
                target.bucket().owner(),
                target.storageClass().toString(),
                channel.definition().destination().kmsKeyId());
        this.deadLetters = new DeadLetterQueue(buckets, channel);
    }

    @Override
    public void prepare() throws IOException {
        buckets.require(new ObjectId(target.bucket().name(), keys.expand(Instant.EPOCH, anyBatch)), options);
        deadLetters.prepare();
    }

    @Override
    public void deliver(Batch batch) throws IOException {
        ObjectId id = objectOf(batch);
        RecordText text = new RecordText();
        if (batch.isReplay()) {
            buckets.discardUnfinished(id, id::equals);
            // Writing it again could lose records that have expired since, and would notify its readers twice.
            if (buckets.confirm(id)) {
                deadLetters.recountBy(batch, data -> check(data, text));
                return;
            }
        }
        try (ObjectWriter writer = buckets.write(id, options);
                CompressedObject object = new CompressedObject(writer, target.compression())) {
            deadLetters.sift(batch, data -> write(data, text, object));
            batch.checkWanted();
            object.commit();
            if (!object.isEmpty()) {
                batch.ledger().wrote(id, writer.keptBytes());
            }
        }
    }

    @Override
    public void abandon(Batch batch) throws IOException {
        ObjectId id = objectOf(batch);
        buckets.discardUnfinished(id, id::equals);
        deadLetters.discardUnfinished(batch);
    }

    private void check(ByteBuffer data, RecordText text) throws IOException {
        switch (format) {
            case JSON -> text.requireJson(data);
            case STRING -> text.requireUtf8(data);
            default -> {}
        }
    }

    private void write(ByteBuffer data, RecordText text, CompressedObject object) throws IOException {
        check(data, text);
        object.write(data);
        if (format != RecordFormatType.BYTE_ARRAY && (!data.hasRemaining() || data.get(data.limit() - 1) != '\n')) {
            object.write(lineEnd);
        }
    }

    private ObjectId objectOf(Batch batch) {
        return new ObjectId(target.bucket().name(), keys.expand(batch.time(), batch.id()));
    }
}
