package dev.millrace.delivery.scheduling;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toSet;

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

/** Lets callers wait for deliveries, on whichever nodes they run. None of its methods blocks. */
public final class Dispatcher {
    private static final Executor SOON = CompletableFuture.delayedExecutor(200, TimeUnit.MILLISECONDS);
    private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(1);
    // A node whose clock is ahead has stamped acknowledged records with a time that is yet to come here.
    private static final long CLOCK_SKEW_MILLIS = 1000;

    private final Scheduler scheduler;
    private final State state;
    private final Cluster cluster;
    private final InstantSource clock;
    private final Cluster.Query<Order, Report> others;

    /** A delivery that has not caught up. The reason may quote records. */
    public record Remainder(String delivery, String reason) {}

    /** These two are messages between nodes. */
    private record Order(Set<String> jobs, long flushMillis, long patienceMillis) {}

    private record Report(List<Scheduler.Result> results) {}

    public Dispatcher(Scheduler scheduler, State state, Cluster cluster, InstantSource clock) {
        this.scheduler = scheduler;
        this.state = state;
        this.cluster = cluster;
        this.clock = clock;
        others = cluster.registerQuery(
                "deliveries",
                Order.class,
                Report.class,
                order -> state.barrier().thenCompose(caughtUp -> carryOut(order)));
    }

    /** Completes once one job has done what is due, or has failed to, or at the latest after {@code patience}. */
    public CompletableFuture<List<Remainder>> runDue(String name, Duration patience) {
        return dispatch(name::equals, Job.NO_FLUSH, patience);
    }

    public CompletableFuture<List<Remainder>> runDue(Collection<String> names, Duration patience) {
        return dispatch(names::contains, Job.NO_FLUSH, patience);
    }

    public CompletableFuture<List<Remainder>> runAllDue(Duration patience) {
        return dispatch(name -> true, Job.NO_FLUSH, patience);
    }

    /** As {@link #runAllDue}, for the chosen jobs, with every record that has been acknowledged counting as due. */
    public CompletableFuture<List<Remainder>> flush(Predicate<String> chosen, Duration patience) {
        return dispatch(chosen, clock.millis() + (cluster.isAlone() ? 0 : CLOCK_SKEW_MILLIS), patience);
    }

    private CompletableFuture<List<Remainder>> dispatch(Predicate<String> chosen, long flushMillis, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        SortedMap<String, String> problems = new TreeMap<>();
        return state.barrier()
                .thenCompose(caughtUp -> pursue(
                        scheduler.allJobs().stream().filter(chosen).collect(toSet()), flushMillis, deadline, problems))
                .thenApply(done -> problems.entrySet().stream()
                        .map(problem -> new Remainder(problem.getKey(), problem.getValue()))
                        .toList());
    }

    /** Asks again for the jobs that no node has answered for, which are on their way from one to another. */
    private CompletableFuture<Void> pursue(
            Set<String> jobs, long flushMillis, long deadline, Map<String, String> problems) {
        Duration patience = Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
        Order order = new Order(jobs, flushMillis, patience.toMillis());
        return others.askOthers(order, patience.plus(TIME_TO_ANSWER))
                .thenCombine(carryOut(order), (theirs, ours) -> Stream.concat(theirs.stream(), Stream.of(ours)))
                .thenCompose(reports -> {
                    Set<String> open =
                            scheduler.allJobs().stream().filter(jobs::contains).collect(toSet());
                    reports.flatMap(report -> report.results().stream()).forEach(result -> {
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
                            .thenComposeAsync(rest -> pursue(rest, flushMillis, deadline, problems), SOON);
                });
    }

    private CompletableFuture<Report> carryOut(Order order) {
        return scheduler
                .catchUp(order.jobs(), order.flushMillis(), Duration.ofMillis(order.patienceMillis()))
                .thenApply(Report::new);
    }
}
