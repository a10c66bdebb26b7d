package dev.millrace.firehose.sources;

import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.source.LogSource;
import dev.millrace.delivery.source.Source;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.Settings;
import dev.millrace.store.Logs;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.Transaction;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;

/** Records from PutRecord and PutRecordBatch. They wait in the Firehose stream's own log. */
public record DirectPut(Logs logs, Checkpoints checkpoints) implements SourceType {
    private static final Duration RETENTION = Duration.ofHours(24);

    @Override
    public String name() {
        return "DirectPut";
    }

    @Override
    public DeliveryStream.Input inputOf(FirehoseArn stream, Settings settings) {
        return new DeliveryStream.Input(DeliveryStreamType.DIRECT_PUT, settings, null);
    }

    @Override
    public void start(DeliveryStream stream, UUID delivery, Transaction transaction) {
        if (stream.servesData()) {
            checkpoints.startAtTip(stream.sourceKey(), sourceOf(stream), delivery, transaction);
        } else {
            checkpoints.startAtBeginning(stream.sourceKey(), delivery, transaction);
        }
    }

    @Override
    public boolean mayHaveWaiting(DeliveryStream stream, UUID delivery) {
        return hasLog(stream) && checkpoints.hasRecordsWaiting(stream.sourceKey(), delivery, sourceOf(stream));
    }

    /** A deletion that began under version 2 of the stream's format may have removed the log and left the checkpoints. */
    private boolean hasLog(DeliveryStream stream) {
        try {
            logs.end(stream.log(), 0);
            return true;
        } catch (NoSuchLogException notCreatedOrDeleted) {
            return false;
        }
    }

    @Override
    public SourceReader newReader(DeliveryStream stream, boolean forBackup) {
        Optional<Source> source = Optional.of(sourceOf(stream));
        return flushing -> source;
    }

    /** Trims the records that are delivered, and the expired ones that no delivery still needs. It may block. */
    public void trim(DeliveryStream stream, long nowMillis) {
        Source source = sourceOf(stream);
        long horizon = source.horizon(nowMillis);
        long unneeded =
                horizon > stream.createdMillis() ? checkpoints.neededFrom(stream.sourceKey(), source, horizon) : 0;
        long before = Math.max(unneeded, checkpoints.passedBy(stream.sourceKey()));
        if (before > 0) {
            logs.trim(stream.log(), before);
        }
    }

    public Source sourceOf(DeliveryStream stream) {
        return LogSource.internal(logs, stream.log(), stream.createdMillis(), RETENTION);
    }
}
