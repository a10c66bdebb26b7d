package dev.millrace.firehose.running;

import dev.millrace.access.Access;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.base.DestinationException;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.engine.Sink;
import dev.millrace.firehose.destination.DeliveryAttempt;
import dev.millrace.firehose.destination.Destination;
import dev.millrace.firehose.destination.PinnedConfig;
import dev.millrace.firehose.destination.Tries;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.output.BufferKind;
import dev.millrace.firehose.s3.S3Type;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Hands a Firehose stream's batches to its destination, and writes the errors that its processors have staged. */
final class FirehoseSink implements Sink {

    private final DeliveryStream stream;
    private final Destination destination;
    private final BucketAccess buckets;
    private final Path scratch;
    private final InstantSource clock;
    private final RolePermissions grants;
    private final long bufferBytes;
    private final boolean delimits;

    private final Map<String, Tries> tries = new ConcurrentHashMap<>();
    private @Nullable UUID triedBatch;

    FirehoseSink(
            DeliveryStream stream,
            Destination destination,
            BucketAccess buckets,
            Access access,
            Path scratch,
            InstantSource clock,
            long bufferBytes,
            boolean delimits) {
        this.stream = stream;
        this.destination = destination;
        this.buckets = buckets;
        this.scratch = scratch;
        this.clock = clock;
        this.grants = new RolePermissions(access, stream);
        this.bufferBytes = bufferBytes;
        this.delimits = delimits;
    }

    @Override
    public void requireAllowed() {
        grants.requireAll();
    }

    @Override
    public String terms(@Nullable String earlier) {
        Configuration current = stream.destination();
        PinnedConfig before = earlier == null ? null : PinnedConfig.parse(earlier);
        if (earlier != null && before != null && hold(before)) {
            return earlier;
        }
        // A destination knows a request by its number, so the batch must be cut as it was.
        long cutAt = before != null && before.type().equals(current.type()) ? before.bufferBytes() : bufferBytes;
        return new PinnedConfig(
                        current.type(), current.version(), cutAt, delimits, current.bucketJson(), destination.pin())
                .toJson();
    }

    /** An old bucket that cannot say what it has must not keep the batch from a new one. */
    @Override
    public void findFinished(Batch batch) throws IOException {
        DeliveryAttempt shipment = shipmentOf(batch);
        try {
            if (shipment.terms().type().equals(stream.destination().type())) {
                destination.findFinished(shipment);
            }
            for (Batch.Part part : batch.parts()) {
                String type = BufferKind.ERRORS.restOf(part).orElse(null);
                if (type != null && shipment.bucket().holds(shipment.bucket().errorsOf(type, part.time(), part.id()))) {
                    part.finish();
                }
            }
        } catch (DestinationException e) {
            if (shipment.terms().isFor(stream.destination())) {
                throw e;
            }
        }
    }

    @Override
    public void deliver(Batch batch) throws IOException {
        if (!batch.id().equals(triedBatch)) {
            triedBatch = batch.id();
            tries.clear();
        }
        DeliveryAttempt shipment = shipmentOf(batch);
        if (!shipment.parts().isEmpty()) {
            destination.deliver(shipment);
        }
        for (Batch.Part part : batch.parts()) {
            String type = BufferKind.ERRORS.restOf(part).orElse(null);
            if (type != null) {
                ObjectId object = shipment.bucket().errorsOf(type, part.time(), part.id());
                if (!batch.isReplay() || !shipment.bucket().holds(object)) {
                    shipment.bucket().write(object, batch, out -> shipment.writeRecords(part, out));
                }
                batch.ledger().refusedWhole(object, type, List.of(part.id()));
                part.finish();
            }
        }
    }

    @Override
    public void abandon(Batch batch) throws IOException {
        if (PinnedConfig.parse(batch.terms()).type().equals(stream.destination().type())) {
            destination.abandon(shipmentOf(batch));
        }
    }

    /** Only S3 can say which parts it has, so only there does every update reach a batch that is under way. */
    private boolean hold(PinnedConfig terms) {
        Configuration current = stream.destination();
        return terms.isFor(current)
                && (terms.version() == current.version() || !current.type().equals(S3Type.NAME));
    }

    private DeliveryAttempt shipmentOf(Batch batch) {
        return new DeliveryAttempt(batch, PinnedConfig.parse(batch.terms()), stream, buckets, scratch, clock, tries);
    }
}
