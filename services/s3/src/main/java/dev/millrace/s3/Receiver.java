package dev.millrace.s3;

import dev.millrace.objects.ObjectId;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.wire.http.RequestStream;
import dev.millrace.wire.http.Response;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/** Writes the bodies of PutObject and UploadPart to disk as they arrive. No thread waits for a client. */
final class Receiver {
    // Each holds an open file and about half a MiB of buffers.
    private static final int MAX_STREAMS = 256;

    private final LocalBuckets buckets;
    private final Executor workers;
    private final Semaphore streams = new Semaphore(MAX_STREAMS);

    /** Publishes an object whose content has passed every check, and answers. */
    interface Ending {
        Response publish(NewObject object) throws IOException;
    }

    Receiver(LocalBuckets buckets, Executor workers) {
        this.buckets = buckets;
        this.workers = workers;
    }

    CompletionStage<Response> receive(
            S3Request request, Payload payload, ObjectId place, S3Encryption encryption, Ending ending)
            throws IOException {
        RequestStream stream = request.http().stream();
        if (stream == null) {
            try (NewObject object = new NewObject(buckets, place, encryption)) {
                payload.decode(ByteBuffer.wrap(request.body()), object);
                return CompletableFuture.completedFuture(finish(payload, object, ending));
            }
        }
        NewObject object = begin(place, encryption);
        return stream.readInto(piece -> payload.decode(piece, object), workers)
                .thenApply(whole -> {
                    try {
                        return finish(payload, object, ending);
                    } catch (IOException e) {
                        throw new CompletionException(e);
                    }
                })
                .whenComplete((response, failure) -> {
                    object.close();
                    streams.release();
                });
    }

    private NewObject begin(ObjectId place, S3Encryption encryption) throws IOException {
        if (!streams.tryAcquire()) {
            throw S3Errors.slowDown("At most " + MAX_STREAMS + " large uploads can be under way at once.");
        }
        try {
            return new NewObject(buckets, place, encryption);
        } catch (IOException | RuntimeException e) {
            streams.release();
            throw e;
        }
    }

    private static Response finish(Payload payload, NewObject object, Ending ending) throws IOException {
        payload.verify();
        return ending.publish(object);
    }
}
