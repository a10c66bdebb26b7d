package dev.millrace.acceptance.accounting;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.accounting.Pipeline.Event;
import dev.millrace.acceptance.accounting.Pipeline.Outcome;
import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Server;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What one delivery has acknowledged, and what the servers have counted for it. A restore puts it back to a copy. */
final class Account {
    final Pipelines.Kind kind;
    final Pipeline pipeline;
    boolean deleted;
    private final List<Event> acknowledged = new ArrayList<>();
    /** The counts of earlier processes, and those at the end of the last round. */
    private Counts ofEarlierServers = Counts.NONE;

    private Counts atLastRound = Counts.NONE;
    private int acknowledgedByLastRound;
    private long loggedBeforeRestores;
    /** False once the server reads records again that the test cannot number. */
    private boolean readsOnce = true;

    /** @param logged the records that the log calls expired, which is all that a deleted delivery leaves */
    private record Counts(long read, long delivered, long failed, long dropped, long expired, long logged) {
        static final Counts NONE = new Counts(0, 0, 0, 0, 0, 0);

        Counts plus(Counts other) {
            return new Counts(
                    read + other.read,
                    delivered + other.delivered,
                    failed + other.failed,
                    dropped + other.dropped,
                    expired + other.expired,
                    logged + other.logged);
        }

        long ended() {
            return delivered + failed + dropped + expired;
        }
    }

    Account(Pipelines.Kind kind, Pipeline pipeline) {
        this.kind = kind;
        this.pipeline = pipeline;
    }

    void acknowledge(Event event) {
        acknowledged.add(event);
    }

    /** Returns the account as the next process starts with it, if that starts on the data as it is. */
    Account carriedOver(Observation now) {
        Account next = new Account(kind, pipeline);
        next.deleted = deleted;
        next.acknowledged.addAll(acknowledged);
        next.ofEarlierServers = counts(now);
        next.atLastRound = atLastRound;
        next.acknowledgedByLastRound = acknowledgedByLastRound;
        next.readsOnce = readsOnce;
        next.loggedBeforeRestores = loggedBeforeRestores;
        return next;
    }

    /**
     * Takes the place of a later state of this account. A record that expired since then may stay away, since its batch
     * is found delivered.
     */
    void restoreOver(Account later) {
        loggedBeforeRestores = later.loggedBeforeRestores + later.ofEarlierServers.logged() - ofEarlierServers.logged();
        readsOnce &= pipeline.source().isInBackup();
    }

    /** Holds after every step. Only a processor's output, which waits in the spool, is read and not ended. */
    void checkCounters(Observation now) {
        Counts counts = counts(now);
        if (!deleted) {
            assertThat(counts.expired())
                    .as("%s: expired, against the log", this)
                    .isEqualTo(counts.logged());
            assertThat(counts.read() - counts.ended())
                    .as("%s: read and not ended in %s", this, counts)
                    .isBetween(0L, kind == Pipelines.Kind.PUTS_THROUGH_FUNCTION ? acknowledged.size() : 0L);
        }
    }

    /** Holds whenever a flush does not name the delivery. */
    void checkNothingIsLeft(Observation now) {
        Counts counts = counts(now);
        if (!deleted) {
            assertThat(counts.ended()).as("%s: ended in %s", this, counts).isEqualTo(counts.read());
            if (readsOnce) {
                assertThat(counts.read()).as("%s: read in %s", this, counts).isEqualTo(acknowledged.size());
            }
        }
    }

    /** Unless a destination has failed, each record of the round must have the outcome that its content chose. */
    void endRound(Observation now, boolean destinationsWorked) {
        Counts counts = counts(now);
        if (destinationsWorked) {
            assertThat(counts.logged())
                    .as("%s: expired while its destination worked", this)
                    .isEqualTo(atLastRound.logged());
            if (!deleted && readsOnce) {
                assertThat(List.of(
                                counts.delivered() - atLastRound.delivered(),
                                counts.failed() - atLastRound.failed(),
                                counts.dropped() - atLastRound.dropped()))
                        .as("%s: delivered, failed and dropped in this round", this)
                        .isEqualTo(Stream.of(Outcome.values())
                                .map(outcome -> acknowledged.stream()
                                        .skip(acknowledgedByLastRound)
                                        .filter(event -> event.outcome() == outcome)
                                        .count())
                                .toList());
            }
        }
        atLastRound = counts;
        acknowledgedByLastRound = acknowledged.size();
    }

    /** Compares the counters with what the destination and the error output really hold. */
    void checkDestination(Observation now, boolean afterRestore) {
        List<Long> delivered = Pipeline.idsIn(pipeline.delivered());
        List<Long> found = new ArrayList<>(delivered);
        found.addAll(Pipeline.idsIn(pipeline.failed()));
        Counts counts = counts(now);
        assertThat(acknowledged)
                .filteredOn(event -> event.outcome() != Outcome.DROPPED && !found.contains(event.id()))
                .as("%s: records that are nowhere, against %s", this, counts)
                .hasSizeLessThanOrEqualTo((int) (counts.logged() + loggedBeforeRestores));
        assertThat(acknowledged)
                .filteredOn(event -> event.outcome() != Outcome.DELIVERED && delivered.contains(event.id()))
                .as("%s: records that must not arrive", this)
                .isEmpty();
        if (kind.isExactlyOnce() && !afterRestore) {
            assertThat(delivered).as("%s", this).doesNotHaveDuplicates();
            if (!deleted) {
                assertThat(delivered).as("%s: against %s", this, counts).hasSize((int) counts.delivered());
            }
        }
    }

    @Override
    public String toString() {
        return kind + " " + pipeline.name();
    }

    private Counts counts(Observation now) {
        Metrics own = now.metrics().with("name", pipeline.name());
        Metrics series = kind == Pipelines.Kind.SOURCE_BACKUP ? own.with("kind", "backup") : own;
        ToLongFunction<String> total = what -> series.all("delivery_" + what + "_records_total").stream()
                .mapToLong(Double::longValue)
                .sum();
        return ofEarlierServers.plus(new Counts(
                total.applyAsLong("read") + total.applyAsLong("unpacked"),
                total.applyAsLong("delivered"),
                total.applyAsLong("failed"),
                total.applyAsLong("dropped"),
                total.applyAsLong("expired"),
                now.loggedAsExpired(Pattern.quote(pipeline.job()))));
    }

    /** The metrics and the log of the current process. */
    record Observation(Metrics metrics, String log) {
        static Observation of(Server server) {
            return new Observation(Metrics.of(server), server.log());
        }

        long loggedAsExpired(String jobPattern) {
            return Pattern.compile("ERROR.* delivery=" + jobPattern + " expiredRecords=(\\d+)")
                    .matcher(log)
                    .results()
                    .mapToLong(match -> Long.parseLong(match.group(1)))
                    .sum();
        }
    }
}
