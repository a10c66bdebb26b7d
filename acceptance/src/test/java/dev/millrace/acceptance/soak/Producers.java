package dev.millrace.acceptance.soak;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.TestStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.kinesis.model.KinesisException;
import software.amazon.awssdk.services.kinesis.model.ProvisionedThroughputExceededException;
import software.amazon.awssdk.services.kinesis.model.PutRecordsResultEntry;

/** Steady writers. Each has keys of its own and waits for its reply, so each key's events are put in order. */
final class Producers implements AutoCloseable {
    private static final int HOT_KEY = 0;
    private static final int KEY_OF_SINGLE_PUTS = 1;

    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(5);
    private final List<ScheduledFuture<?>> writers = new ArrayList<>();
    private final int[] ranks = new int[Event.KEYS];
    private final Acknowledgements acknowledgements;
    private volatile boolean hot;

    /** The writers take {@code routes} in turn. */
    Producers(List<TestStream> routes, Acknowledgements acknowledgements) {
        this.acknowledgements = acknowledgements;
        every(125, routes, stream -> putAll(stream, next(IntStream.range(2, Event.KEYS / 2))));
        every(125, routes, stream -> putAll(stream, next(IntStream.range(Event.KEYS / 2, Event.KEYS))));
        every(
                50,
                routes,
                stream -> put(stream, next(IntStream.of(KEY_OF_SINGLE_PUTS)).get(0)));
        every(100, routes, stream -> {
            if (hot) {
                putAll(stream, next(IntStream.generate(() -> HOT_KEY).limit(110)));
            }
        });
    }

    /** A hot key takes all that its shard allows, which makes the stream scale. */
    void setHot(boolean hot) {
        this.hot = hot;
    }

    private void every(int millis, List<TestStream> routes, Consumer<TestStream> write) {
        AtomicInteger turn = new AtomicInteger();
        writers.add(threads.scheduleWithFixedDelay(
                () -> write.accept(routes.get(turn.getAndIncrement() % routes.size())),
                0,
                millis,
                TimeUnit.MILLISECONDS));
    }

    private List<Event> next(IntStream keys) {
        return keys.mapToObj(key -> Event.of(key, ++ranks[key])).toList();
    }

    private void putAll(TestStream stream, List<Event> events) {
        attempt(events, () -> {
            List<PutRecordsResultEntry> results = stream.putAll(events.stream()
                            .map(event -> TestStream.entry(
                                    "key-" + event.key(), event.json().getBytes(UTF_8)))
                            .toList())
                    .records();
            for (int index = 0; index < events.size(); index++) {
                String error = results.get(index).errorCode();
                if (error == null) {
                    acknowledgements.acknowledge(events.get(index));
                } else if (error.equals("InternalFailure")) {
                    acknowledgements.doubt(events.get(index));
                } else {
                    assertThat(error).isEqualTo("ProvisionedThroughputExceededException");
                    acknowledgements.throttle();
                }
            }
        });
    }

    private void put(TestStream stream, Event event) {
        attempt(List.of(event), () -> {
            stream.put(event.json(), request -> request.partitionKey("key-" + event.key()));
            acknowledgements.acknowledge(event);
        });
    }

    private void attempt(List<Event> events, Runnable call) {
        try {
            call.run();
        } catch (ProvisionedThroughputExceededException e) {
            events.forEach(event -> acknowledgements.throttle());
        } catch (SdkException e) {
            if (e instanceof KinesisException refusal && refusal.statusCode() < 500) {
                throw e;
            }
            events.forEach(acknowledgements::doubt);
        }
    }

    /** Throws what has ended a writer, which is any answer that a producer should never get. */
    void assertRunning() throws Exception {
        for (ScheduledFuture<?> writer : writers) {
            if (writer.isDone()) {
                writer.get();
            }
        }
    }

    /** Waits for three seconds in which puts succeed and none fails. */
    void awaitCalm() {
        eventually().alias("puts that succeed again").until(() -> {
            int acknowledged = acknowledgements.acknowledged().cardinality();
            int inDoubt = acknowledgements.inDoubt().cardinality();
            return threads.schedule(
                            () -> acknowledgements.acknowledged().cardinality() > acknowledged
                                    && acknowledgements.inDoubt().cardinality() == inDoubt,
                            3,
                            TimeUnit.SECONDS)
                    .get();
        });
    }

    @Override
    public void close() {
        threads.shutdown();
        eventually().until(threads::isTerminated);
    }
}
