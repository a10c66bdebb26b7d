package dev.millrace.channels.sinks;

import dev.millrace.channels.model.Channel;
import dev.millrace.delivery.kinesis.KinesisRecords;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.Batch;
import dev.millrace.delivery.spi.BatchWriter;
import dev.millrace.delivery.spi.RetryPolicy;
import dev.millrace.delivery.spi.Sink;
import dev.millrace.delivery.spi.SinkConnector;
import dev.millrace.delivery.spi.SinkTask;
import dev.millrace.delivery.spi.Slice;
import dev.millrace.delivery.spi.WriteResult;
import dev.millrace.objects.Buckets;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;

/** Connects a channel to the batch loop. A batch is one task, which is tried until it succeeds or its records expire. */
public abstract class ChannelConnector implements SinkConnector {
    private final DeadLetterQueue deadLetters;
    private final boolean unpacks;

    private boolean preparesEachBatch;

    ChannelConnector(Buckets buckets, Channel channel) {
        this.deadLetters = new DeadLetterQueue(buckets, channel);
        this.unpacks = channel.definition().input().format() != RecordFormatType.BYTE_ARRAY;
    }

    /** Makes the destination ready for the first batch. It is safe to repeat. An {@link UnusableDestinationException} fails the channel. */
    public void prepare() throws IOException {
        deadLetters.prepare();
    }

    /** For a channel that was deleted before it became ACTIVE. Its destination is prepared only if a record needs it. */
    public void prepareOnDemand() {
        preparesEachBatch = true;
    }

    /** Whether the work on one batch may keep a thread busy for many minutes. */
    public boolean isSlow() {
        return false;
    }

    @Override
    public final List<SinkTask> tasksOf(Batch batch) {
        Sink sink = preparesEachBatch ? preparing(sinkOf(batch)) : sinkOf(batch);
        return List.of(
                new SinkTask(batch.id().toString(), batch.parts(), sink, deadLetters, RetryPolicy.NEVER_GIVE_UP));
    }

    @Override
    public final void unpack(SourceRecord record, Consumer<SourceRecord> userRecords) {
        if (unpacks) {
            KinesisRecords.unpack(record, userRecords);
        } else {
            userRecords.accept(record);
        }
    }

    abstract Sink sinkOf(Batch batch);

    private Sink preparing(Sink sink) {
        return new Sink() {
            @Override
            public BatchWriter begin(Slice slice) throws IOException {
                prepare();
                return sink.begin(slice);
            }

            @Override
            public @Nullable WriteResult abandon(Slice slice) throws IOException {
                return sink.abandon(slice);
            }
        };
    }
}
