package dev.millrace.delivery.scheduling;

import static java.util.stream.Collectors.toSet;

import dev.millrace.store.Cluster;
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
import org.jspecify.annotations.Nullable;

/** Keeps a runner for each delivery that is this node's. None of its methods blocks. */
public final class Scheduler {
    private final Roster roster;
    private final Cluster cluster;
    private final Executor threads;
    private final InstantSource clock;
    private final Map<String, Runner> runners = new TreeMap<>();

    /** The jobs that should run, on any node, by their ARNs. Neither method blocks. */
    public interface Roster {
        Collection<String> names();

        Job jobOf(String name);
    }

    /**
     * What came of asking a job to catch up. It travels between nodes.
     *
     * @param problem null if it has
     */
    record Result(String job, @Nullable String problem) {}

    public Scheduler(Roster roster, Cluster cluster, Executor threads, InstantSource clock) {
        this.roster = roster;
        this.cluster = cluster;
        this.threads = threads;
        this.clock = clock;
    }

    /** Has each job look whether anything is due. */
    public void tick() {
        current().values().forEach(Runner::runUnlessPaused);
    }

    Collection<String> allJobs() {
        return roster.names();
    }

    /** Has the named jobs do what is due. One that is not this node's, or moves away meanwhile, has no result. */
    CompletableFuture<List<Result>> catchUp(Set<String> names, long flushMillis, Duration patience) {
        Map<String, Runner> chosen = current();
        chosen.keySet().retainAll(names);
        List<CompletableFuture<Result>> results = new ArrayList<>();
        chosen.forEach((name, runner) -> results.add(runner.catchUp(flushMillis)
                .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS)
                .exceptionally(timedOut -> Optional.of(runner.whyUnfinished()))
                .thenApply(problem -> new Result(name, problem.orElse(null)))));
        return CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> results.stream()
                        .map(CompletableFuture::join)
                        .filter(result -> result.problem() == null || cluster.runs(result.job()))
                        .toList());
    }

    private synchronized Map<String, Runner> current() {
        Set<String> names = roster.names().stream().filter(cluster::runs).collect(toSet());
        runners.keySet().retainAll(names);
        names.forEach(
                name -> runners.computeIfAbsent(name, absent -> new Runner(name, roster.jobOf(name), threads, clock)));
        return new TreeMap<>(runners);
    }
}
