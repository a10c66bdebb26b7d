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
 * Runs the server's housekeeping on one thread: at start, at intervals of real time, and on request.
 *
 * <p>A job reads the service clock and does all that is due, so one run is enough after a jump of any length.
 */
public final class PeriodicWork implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicWork.class);

    private final List<Job> jobs;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Threads.named("housekeeping"));

    public record Job(Duration interval, Runnable work) {}

    @SuppressWarnings("FutureReturnValueIgnored") // run() reports its own failures.
    public PeriodicWork(List<Job> jobs) {
        this.jobs = List.copyOf(jobs);
        for (Job job : jobs) {
            thread.scheduleWithFixedDelay(() -> run(job), 0, job.interval().toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /** Makes a change, such as a jump of the clock, while no job runs, and then runs every job in order. */
    public CompletableFuture<Void> runAfter(Runnable change) {
        return CompletableFuture.runAsync(
                () -> {
                    change.run();
                    jobs.forEach(PeriodicWork::run);
                },
                thread);
    }

    private static void run(Job job) {
        try {
            job.work().run();
        } catch (RuntimeException | Error e) {
            // An exception that escaped would cancel the job for good.
            LOG.warn("Housekeeping failed and will be tried again", e);
        }
    }

    @Override
    public void close() {
        Threads.drain(thread);
    }
}
