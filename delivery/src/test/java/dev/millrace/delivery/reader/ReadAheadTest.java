package dev.millrace.delivery.reader;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.delivery.checkpoint.Intent;
import dev.millrace.delivery.source.ShardSnapshot;
import dev.millrace.delivery.source.Source;
import dev.millrace.store.Extent;
import dev.millrace.store.ReadResult;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;

class ReadAheadTest {
    private static final List<Intent.Range> TWO_PAGES =
            List.of(new Intent.Range(0, 0, 1, 0, 1, 1), new Intent.Range(0, 1, 2, 0, 1, 1));

    private final List<Long> reads = new CopyOnWriteArrayList<>();

    @Test
    void aPageThatHasNotBegunWhenItsBatchEndsIsNeverRead() throws IOException {
        Queue<Runnable> queued = new ArrayDeque<>();
        Executor firstAtOnce = task -> {
            if (reads.isEmpty()) {
                task.run();
            } else {
                queued.add(task);
            }
        };
        try (ReadAhead pages =
                new ReadAhead.Factory(firstAtOnce, source(reads::add), 0, () -> {}, key -> {}).open(TWO_PAGES)) {
            pages.visitNextRange(null, size -> {});
        }

        queued.remove().run();

        assertThat(reads).containsExactly(0L);
    }

    @Test
    void closingWaitsForAReadThatIsUnderWay() throws InterruptedException, IOException {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        Source source = source(position -> {
            if (position == 1) {
                begun.complete(null);
                released.join();
            }
            reads.add(position);
        });
        ReadAhead pages =
                new ReadAhead.Factory(task -> new Thread(task).start(), source, 0, () -> {}, key -> {}).open(TWO_PAGES);
        pages.visitNextRange(null, size -> {});
        begun.join();
        List<Long> readByTheClose = new CopyOnWriteArrayList<>();
        Thread closing = new Thread(() -> {
            pages.close();
            readByTheClose.addAll(reads);
        });

        closing.start();
        while (closing.isAlive() && closing.getState() != Thread.State.WAITING) {
            Thread.onSpinWait();
        }
        released.complete(null);
        closing.join();

        assertThat(readByTheClose).containsExactly(0L, 1L);
    }

    /** Each position is a page without records. */
    private static Source source(LongConsumer onRead) {
        return (Source) Proxy.newProxyInstance(
                Source.class.getClassLoader(),
                new Class<?>[] {Source.class},
                (proxy, method, arguments) -> switch (method.getName()) {
                    case "shards" -> ShardSnapshot.fixed(1, 1000);
                    case "requireSameId" -> null;
                    case "measure" -> new Extent((long) arguments[1] + 1, 1, 1, 0, Extent.Bound.BYTES);
                    default -> {
                        onRead.accept((long) arguments[1]);
                        yield new ReadResult((long) arguments[1] + 1, ReadResult.Stop.MORE);
                    }
                });
    }
}
