package dev.millrace.store;

import dev.millrace.base.Futures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** A query that every node, including this one, answers from its memory. */
public final class ClusterQuery<Q, A> {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final Cluster cluster;
    private final Function<Q, A> answerer;
    private final Cluster.Query<Q, A> others;

    /**
     * Queries of other nodes are answered on {@code threads}, which must not be the threads that wait in
     * {@link #askAll}.
     */
    public ClusterQuery(
            Cluster cluster,
            String subject,
            Class<Q> type,
            Class<A> answerType,
            Function<Q, A> answerer,
            Executor threads) {
        this.cluster = cluster;
        this.answerer = answerer;
        others = cluster.registerQuery(
                subject,
                type,
                answerType,
                query -> CompletableFuture.supplyAsync(() -> answerer.apply(query), threads));
    }

    /** Returns the answers of this node and of the nodes that answer in time. Blocks. */
    public List<A> askAll(Q query) {
        List<A> answers = new ArrayList<>(List.of(answerer.apply(query)));
        if (cluster.outage().isEmpty()) {
            answers.addAll(Futures.await(others.askOthers(query, TIMEOUT)));
        }
        return answers;
    }
}
