package dev.millrace.acceptance.harness;

import java.util.concurrent.CompletableFuture;

/** Repeats a step on a thread of its own until it fails, as it does once its server is killed. */
public final class BackgroundLoop {
    private final CompletableFuture<?> ended;

    public BackgroundLoop(Runnable step) {
        ended = CompletableFuture.runAsync(
                        () -> {
                            while (true) {
                                step.run();
                            }
                        },
                        task -> new Thread(task).start())
                .exceptionally(failure -> null);
    }

    public void awaitFailure() {
        ended.join();
    }
}
