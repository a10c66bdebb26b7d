package dev.millrace.delivery.scheduling;

import dev.millrace.store.Cluster;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Keeps a runner for each delivery that is this node's. None of its methods blocks. */
public final class Scheduler {
    private final List<Lane> lanes;
    private final Cluster cluster;
    private final InstantSource clock;
    private Map<String, Runner> runners = Map.of();

    // A job that comes back, as after a lapsed lease, gets its old runner, which may still be in the middle of a step.
    private final Map<String, Runner> retired = new HashMap<>();

    /** The jobs that should run, on any node, by their ARNs. No method blocks. */
    public interface Roster {
        Collection<String> names();

        Job jobOf(String name);

        default JobName nameOf(String job) {
            return JobName.of(job);
        }
    }

    /** Jobs of one kind, and the threads that they share. A job stays in the first lane that named it. */
    public record Lane(Roster roster, Executor threads) {}

    /**
     * What came of asking a job to catch up. It travels between nodes.
     *
     * @param problem null if it has
     */
    record Result(String job, @Nullable String problem) {}

    public Scheduler(List<Lane> lanes, Cluster cluster, InstantSource clock) {
        this.lanes = lanes;
        this.cluster = cluster;
        this.clock = clock;
    }

    /** Has each job look whether anything is due. */
    public void tick() {
        current().values().forEach(Runner::runUnlessPaused);
    }

    /** Returns nothing if the job is not this node's, or has had none. */
    public synchronized Optional<LastError> troubleOf(String job) {
        return Optional.ofNullable(runners.get(job)).flatMap(Runner::trouble);
    }

    Collection<String> allJobs() {
        return lanes.stream()
                .flatMap(lane -> lane.roster().names().stream())
                .distinct()
                .toList();
    }

    /** Has the named jobs do what is due. One that is not this node's, or moves away meanwhile, has no result. */
    CompletableFuture<List<Result>> catchUp(Set<String> names, long flushMillis, Duration patience) {
        Map<String, Runner> all = current();
        List<CompletableFuture<Result>> results = new ArrayList<>();
        for (String name : new TreeSet<>(names)) {
            Runner runner = all.get(name);
            if (runner != null) {
                results.add(runner.catchUp(flushMillis)
                        .orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS)
                        .exceptionally(timedOut -> Optional.of(runner.whyUnfinished()))
                        .thenApply(problem -> new Result(name, problem.orElse(null))));
            }
        }
        return CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> results.stream()
                        .map(CompletableFuture::join)
                        .filter(result -> result.problem() == null || cluster.runs(result.job()))
                        .toList());
    }

    /** The map that it returns never changes. */
    private synchronized Map<String, Runner> current() {
        Map<String, Runner> before = runners;
        Map<String, Runner> now = new HashMap<>(2 * before.size());
        Set<String> elsewhere = new HashSet<>();
        for (Lane lane : lanes) {
            for (String name : lane.roster().names()) {
                if (!cluster.runs(name)) {
                    elsewhere.add(name);
                } else if (!now.containsKey(name)) {
                    Runner known = before.get(name);
                    now.put(name, known != null ? known : runnerOf(name, lane));
                }
            }
        }
        before.forEach((name, runner) -> {
            if (!now.containsKey(name)) {
                runner.retire();
                retired.put(name, runner);
            }
        });
        // A trigger's calls outlast its step, and only its job knows of them. So a job that may come back is kept.
        retired.entrySet()
                .removeIf(entry ->
                        !elsewhere.contains(entry.getKey()) && !entry.getValue().isRunning());
        runners = now;
        return now;
    }

    private Runner runnerOf(String name, Lane lane) {
        Runner earlier = retired.remove(name);
        if (earlier == null) {
            return new Runner(() -> lane.roster().nameOf(name), lane.roster().jobOf(name), lane.threads(), clock);
        }
        earlier.resume(lane.threads());
        return earlier;
    }
}
