package dev.millrace.delivery.scheduling;

import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Keeps a runner for each delivery that exists, and lets callers wait for them. None of its methods blocks. */
public final class Scheduler {
    private final Roster roster;
    private final Executor threads;
    private final InstantSource clock;
    private final Map<String, Runner> runners = new TreeMap<>();

    /** The jobs that should run, by their ARNs. Neither method blocks. */
    public interface Roster {
        Collection<String> names();

        Job jobOf(String name);
    }

    /** A delivery that has not caught up. */
    public record Remainder(String delivery, String reason) {}

    public Scheduler(Roster roster, Executor threads, InstantSource clock) {
        this.roster = roster;
        this.threads = threads;
        this.clock = clock;
    }

    /** Has each job look whether anything is due. */
    public void tick() {
        current().values().forEach(Runner::runUnlessPaused);
    }

    /** Completes once one job has done what is due, or has failed to, or at the latest after {@code patience}. */
    public CompletableFuture<List<Remainder>> runDue(String name, Duration patience) {
        Map<String, Runner> chosen = current();
        chosen.keySet().retainAll(Set.of(name));
        return catchUp(chosen, Job.NO_FLUSH, patience);
    }

    public CompletableFuture<List<Remainder>> runAllDue(Duration patience) {
        return catchUp(current(), Job.NO_FLUSH, patience);
    }

    /** As {@link #runAllDue}, with every record that has been acknowledged counting as due. */
    public CompletableFuture<List<Remainder>> flush(Duration patience) {
        return catchUp(current(), clock.millis(), patience);
    }

    private static CompletableFuture<List<Remainder>> catchUp(
            Map<String, Runner> chosen, long flushMillis, Duration patience) {
        List<CompletableFuture<Optional<Remainder>>> outcomes = new ArrayList<>();
        chosen.forEach((name, runner) -> outcomes.add(runner.catchUp(flushMillis)
                .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(timedOut -> Optional.of(runner.whyUnfinished()))
                .thenApply(problem -> problem.map(reason -> new Remainder(name, reason)))));
        return CompletableFuture.allOf(outcomes.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> outcomes.stream()
                        .flatMap(outcome -> outcome.join().stream())
                        .toList());
    }

    private synchronized Map<String, Runner> current() {
        Set<String> names = Set.copyOf(roster.names());
        runners.keySet().retainAll(names);
        names.forEach(
                name -> runners.computeIfAbsent(name, absent -> new Runner(name, roster.jobOf(name), threads, clock)));
        return new TreeMap<>(runners);
    }
}
