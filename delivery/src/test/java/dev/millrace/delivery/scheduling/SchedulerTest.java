package dev.millrace.delivery.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.store.Cluster;
import dev.millrace.store.ManualClock;
import dev.millrace.store.SingleNode;
import dev.millrace.store.VolatileState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SchedulerTest implements Scheduler.Roster {
    private static final Duration LONG = Duration.ofHours(1);

    private final ManualClock clock = new ManualClock();
    private final Queue<Runnable> threads = new ArrayDeque<>();
    private boolean leaseHolds = true;
    private final Cluster cluster = (Cluster) Proxy.newProxyInstance(
            Cluster.class.getClassLoader(), new Class<?>[] {Cluster.class}, (proxy, method, arguments) -> leaseHolds);
    private final Scheduler scheduler = new Scheduler(List.of(new Scheduler.Lane(this, threads::add)), cluster, clock);
    private final Dispatcher dispatcher = new Dispatcher(scheduler, new VolatileState(), new SingleNode(), clock);
    private final Map<String, Job> jobs = new HashMap<>();
    private final List<String> steps = new ArrayList<>();

    @Override
    public Collection<String> names() {
        return jobs.keySet();
    }

    @Override
    public Job jobOf(String name) {
        return flushMillis -> {
            steps.add(name);
            return jobs.get(name).step(flushMillis);
        };
    }

    @Test
    void aFailingJobIsTriedEverMoreRarelyUpToOnceAMinuteAndAtOnceOnAFlush() {
        jobs.put("away", flushMillis -> {
            throw new UncheckedIOException("Cannot write", new IOException("no\nroute"));
        });
        List<Integer> tries = new ArrayList<>();
        for (int second = 0; second < 190; second++, clock.advance(Duration.ofSeconds(1))) {
            scheduler.tick();
            if (runQueued() > 0) {
                tries.add(second);
            }
        }

        CompletableFuture<List<Dispatcher.Remainder>> flush = dispatcher.flush(job -> true, LONG);
        runQueued();

        assertThat(tries).containsExactly(0, 1, 3, 7, 15, 31, 63, 123, 183);
        assertThat(flush).isCompletedWithValue(List.of(new Dispatcher.Remainder("away", "Cannot write: no route")));
    }

    @Test
    void aBacklogTakesTurnsWithOtherJobsAndAFlushWaitsForAllOfIt() {
        jobs.put("busy", flushMillis -> new Job.Progress(steps.size() < 4, null));
        jobs.put("idle", flushMillis -> Job.Progress.DONE);

        CompletableFuture<List<Dispatcher.Remainder>> flush = dispatcher.flush(job -> true, LONG);
        runQueued();

        assertThat(steps).containsExactly("busy", "idle", "busy", "busy");
        assertThat(flush).isCompletedWithValue(List.of());
    }

    @Test
    void aStepThatBeganBeforeAFlushDoesNotAnswerIt() {
        List<CompletableFuture<?>> flushes = new ArrayList<>();
        jobs.put("job", flushMillis -> {
            if (flushMillis == Job.NO_FLUSH) {
                flushes.add(dispatcher.flush(job -> true, LONG));
            }
            return Job.Progress.DONE;
        });

        scheduler.tick();
        threads.remove().run();
        assertThat(flushes.get(0)).isNotDone();
        runQueued();

        assertThat(flushes.get(0)).isDone();
    }

    @Test
    void aLeaseThatLapsesAndComesBackDuringAStepStartsNoSecondRunner() {
        List<Integer> queuedMeanwhile = new ArrayList<>();
        jobs.put("job", flushMillis -> {
            leaseHolds = false;
            scheduler.tick();
            leaseHolds = true;
            scheduler.tick();
            queuedMeanwhile.add(threads.size());
            return Job.Progress.DONE;
        });

        scheduler.tick();
        threads.remove().run();
        scheduler.tick();

        assertThat(queuedMeanwhile).containsExactly(0);
        assertThat(threads).as("the next step").hasSize(1);
    }

    @Test
    void recordsThatWaitAsTheirOwnerWantsShowInAFlushAndAreNoTrouble() {
        jobs.put("paused", flushMillis -> Job.Progress.waiting("It is disabled"));

        CompletableFuture<List<Dispatcher.Remainder>> flush = dispatcher.flush(job -> true, LONG);
        runQueued();

        assertThat(flush).isCompletedWithValue(List.of(new Dispatcher.Remainder("paused", "It is disabled")));
        assertThat(scheduler.troubleOf("paused")).isEmpty();
    }

    @Test
    void aFlushAnswersAtItsDeadline() {
        jobs.put("slow", flushMillis -> Job.Progress.DONE);

        assertThat(dispatcher.flush(job -> true, Duration.ofMillis(1)).join())
                .containsExactly(new Dispatcher.Remainder("slow", "It is still being delivered"));
    }

    private int runQueued() {
        int count = 0;
        for (; !threads.isEmpty(); count++) {
            threads.remove().run();
        }
        return count;
    }
}
