package dev.millrace.store.kafka.client;

import dev.millrace.base.JaasErrors;
import dev.millrace.store.StoreException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;

/** Waits for Kafka's replies, and turns its failures into readable exceptions. */
public final class KafkaCalls {
    private KafkaCalls() {}

    /** Throws the {@link KafkaException} that the call failed with. */
    public static <T> T await(Future<T> reply) {
        try {
            return reply.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }

    /** Runs calls to Kafka, and throws {@link StoreException} if one fails. */
    public static <T> T attempt(String doing, Supplier<T> calls) {
        try {
            return calls.get();
        } catch (KafkaException e) {
            throw failure(doing, e);
        }
    }

    static void run(String doing, Runnable calls) {
        try {
            calls.run();
        } catch (KafkaException e) {
            throw failure(doing, e);
        }
    }

    public static StoreException failure(String doing, Exception failure) {
        // "Failed to construct kafka producer" hides the reason.
        Exception reason = failure;
        while (reason.getClass() == KafkaException.class && reason.getCause() instanceof Exception cause) {
            reason = cause;
        }
        return reason instanceof IllegalArgumentException
                ? new StoreException(doing + ": " + JaasErrors.mask(String.valueOf(reason.getMessage())))
                : new StoreException(doing, reason);
    }
}
