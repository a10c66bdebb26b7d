package dev.millrace.firehose.output;

import dev.millrace.base.DestinationException;
import dev.millrace.base.metrics.Amount;
import dev.millrace.base.spill.ScratchFile;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.objects.ObjectId;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** One object of the error output in the making. It waits in a scratch file, and is written only if it has a line. */
public final class ErrorReport implements Closeable {
    private final Bucket bucket;
    private final ObjectId object;
    private final Batch batch;
    private final Path scratch;
    private final InstantSource clock;
    private final Amount.Counter failed = new Amount.Counter();
    private @Nullable ScratchFile lines;
    private String type = "";

    public ErrorReport(Bucket bucket, ObjectId object, Batch batch, Path scratch, InstantSource clock) {
        this.bucket = bucket;
        this.object = object;
        this.batch = batch;
        this.scratch = scratch;
        this.clock = clock;
    }

    /** Whether an earlier attempt at the batch has written it. */
    public boolean wasWritten() throws IOException {
        return batch.isReplay() && bucket.holds(object);
    }

    /** As {@link #wasWritten}, and false if the bucket cannot say, for a destination that may work although it does not. */
    public boolean isKnownToBeWritten() throws IOException {
        try {
            return wasWritten();
        } catch (DestinationException e) {
            return false;
        }
    }

    public void add(SourceRecord record, Failure failure) throws IOException {
        if (lines == null) {
            lines = new ScratchFile(scratch);
        }
        type = failure.type();
        failed.add(record.data().remaining());
        lines.out().write(failure.lineFor(record, clock.millis()));
    }

    public void commit() throws IOException {
        if (lines != null) {
            if (!wasWritten()) {
                bucket.write(object, batch, lines::copyTo);
            }
            batch.ledger().refused(object, type, failed.total());
        }
    }

    /** As {@link #commit}, where an earlier attempt may have found other errors. */
    public void replace() throws IOException {
        if (lines != null) {
            bucket.write(object, batch, lines::copyTo);
            batch.ledger().refused(object, type, failed.total());
        } else if (isKnownToBeWritten()) {
            bucket.delete(object, batch);
        }
    }

    public void withdraw() throws IOException {
        if (bucket.holds(object)) {
            bucket.delete(object, batch);
        }
    }

    @Override
    public void close() throws IOException {
        if (lines != null) {
            lines.close();
        }
    }
}
