package dev.millrace.delivery.scheduling;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.store.Cluster;
import dev.millrace.store.State;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Lets callers wait for deliveries, on whichever nodes they run. Only {@link #awaitDue} blocks. */
public final class Dispatcher {
    private static final Executor RETRY_DELAY = CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS);
    private static final Duration RESPONSE_TIMEOUT = Duration.ofSeconds(1);
    // A flush must include the records that a node with a faster clock has stamped with a later time.
    private static final long CLOCK_SKEW_MILLIS = 1000;

    private final Scheduler scheduler;
    private final State state;
    private final Cluster cluster;
    private final InstantSource clock;
    private final Cluster.Query<Request, Response> others;

    /** A delivery that has not caught up. The reason may quote records. */
    public record Remainder(String delivery, String reason) {}

    /** Asks another node to run its jobs. This and {@link Response} are sent between nodes. */
    private record Request(
            Set<String> jobs,
            long flushMillis,
            @JsonProperty("patienceMillis") long timeoutMillis) {}

    private record Response(List<Scheduler.Result> results) {}

    public Dispatcher(Scheduler scheduler, State state, Cluster cluster, InstantSource clock) {
        this.scheduler = scheduler;
        this.state = state;
        this.cluster = cluster;
        this.clock = clock;
        others = cluster.registerQuery(
                "deliveries",
                Request.class,
                Response.class,
                request -> state.barrier().thenCompose(caughtUp -> runLocally(request)));
    }

    /** Completes once the chosen jobs have done what is due, or have failed to, or at the latest after {@code timeout}. */
    public CompletableFuture<List<Remainder>> runDue(Predicate<String> chosen, Duration timeout) {
        return dispatch(chosen, Job.NO_FLUSH, timeout);
    }

    /** Waits for jobs to act on a change that an API call has stored. It ignores failures, since that call has succeeded. */
    public void awaitDue(Collection<String> names, Duration timeout) {
        runDue(names::contains, timeout).exceptionally(failure -> List.of()).join();
    }

    /** Runs the chosen jobs, and treats every acknowledged record as due. */
    public CompletableFuture<List<Remainder>> flush(Predicate<String> chosen, Duration timeout) {
        return dispatch(chosen, clock.millis() + (cluster.isAlone() ? 0 : CLOCK_SKEW_MILLIS), timeout);
    }

    private CompletableFuture<List<Remainder>> dispatch(Predicate<String> chosen, long flushMillis, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        SortedMap<String, String> problems = new TreeMap<>();
        return state.barrier()
                .thenCompose(caughtUp -> askAllNodes(
                        scheduler.allJobs().stream().filter(chosen).collect(toSet()), flushMillis, deadline, problems))
                .thenApply(done -> problems.entrySet().stream()
                        .map(problem -> new Remainder(problem.getKey(), problem.getValue()))
                        .toList());
    }

    /** Asks every node, and asks again about jobs that no node answered for, because those are moving between nodes. */
    private CompletableFuture<Void> askAllNodes(
            Set<String> jobs, long flushMillis, long deadline, Map<String, String> problems) {
        Duration timeout = Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
        Request request = new Request(jobs, flushMillis, timeout.toMillis());
        return others.askOthers(request, timeout.plus(RESPONSE_TIMEOUT))
                .thenCombine(runLocally(request), (theirs, ours) -> Stream.concat(theirs.stream(), Stream.of(ours)))
                .thenCompose(responses -> {
                    Set<String> open =
                            scheduler.allJobs().stream().filter(jobs::contains).collect(toSet());
                    responses.flatMap(response -> response.results().stream()).forEach(result -> {
                        open.remove(result.job());
                        if (result.problem() != null) {
                            problems.put(result.job(), result.problem());
                        }
                    });
                    if (open.isEmpty() || System.nanoTime() - deadline >= 0) {
                        open.forEach(job -> problems.put(job, "No node has answered for it in time"));
                        return completedFuture(null);
                    }
                    return completedFuture(open)
                            .thenComposeAsync(rest -> askAllNodes(rest, flushMillis, deadline, problems), RETRY_DELAY);
                });
    }

    private CompletableFuture<Response> runLocally(Request request) {
        return scheduler
                .catchUp(request.jobs(), request.flushMillis(), Duration.ofMillis(request.timeoutMillis()))
                .thenApply(Response::new);
    }
}
