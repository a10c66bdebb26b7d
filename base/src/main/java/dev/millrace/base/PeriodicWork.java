package dev.millrace.base;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the server's housekeeping on one thread, at an interval of real time and on request.
 *
 * <p>A job reads the service clock and does all that is due, so one run is enough after a jump of any length.
 */
public final class PeriodicWork implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicWork.class);

    private final List<Runnable> jobs;
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(Threads.named("chores"));

    @SuppressWarnings("FutureReturnValueIgnored") // runJobs reports its own failures.
    public PeriodicWork(Duration interval, List<Runnable> jobs) {
        this.jobs = List.copyOf(jobs);
        thread.scheduleWithFixedDelay(this::runJobs, interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Completes when every job has made a run that began after this call. */
    public CompletableFuture<Void> runNow() {
        return CompletableFuture.runAsync(this::runJobs, thread);
    }

    private void runJobs() {
        for (Runnable job : jobs) {
            try {
                job.run();
            } catch (RuntimeException e) {
                LOG.warn("Housekeeping failed and will be tried again", e);
            }
        }
    }

    @Override
    public void close() {
        Threads.drain(thread);
    }
}
