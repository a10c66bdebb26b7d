package dev.millrace.store;

import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** What the contract suites share: a store that can be reopened, on a clock that the test moves. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class StoreContract {
    protected final ManualClock realClock = new ManualClock();
    protected Store store;

    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** Opens the store under test. Each test starts with an empty one, and calls within a test open the same one. */
    protected abstract Store open(InstantSource realClock);

    @BeforeEach
    protected final void openStore() {
        store = open(realClock);
    }

    @AfterEach
    protected final void closeStore() {
        threads.shutdown();
        if (store != null) {
            store.close();
        }
    }

    protected final void reopen() {
        store.close();
        openStore();
    }

    /** Starts a task on each of {@code count} threads. */
    protected final <T> List<CompletableFuture<T>> inParallel(int count, IntFunction<T> task) {
        List<CompletableFuture<T>> results = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int thread = i;
            results.add(CompletableFuture.supplyAsync(() -> task.apply(thread), threads));
        }
        return results;
    }

    protected static <T> List<T> joinAll(List<CompletableFuture<T>> futures) {
        return futures.stream().map(CompletableFuture::join).toList();
    }
}
