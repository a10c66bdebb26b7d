package dev.millrace.streams.lifecycle;

import dev.millrace.base.ThrottledLog;
import dev.millrace.store.Cluster;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.dependents.RetentionHolds;
import dev.millrace.streams.naming.StreamArn;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Frees the space of expired records, and takes the shards that have expired out of their descriptions. */
public final class Trimming {
    private final Catalog catalog;
    private final RetentionHolds holds;
    private final Store store;
    private final ThrottledLog failures = new ThrottledLog(Trimming.class);

    public Trimming(Catalog catalog, RetentionHolds holds, Store store) {
        this.catalog = catalog;
        this.holds = holds;
        this.store = store;
    }

    /** Trims one stream, whichever node's job that is. */
    void trimNow(StreamArn arn) {
        trim(() -> catalog.find(arn).stream(), (stream, transaction) -> true);
    }

    /** Trims the streams whose jobs are this node's. */
    public void trimAll() {
        Cluster cluster = store.cluster();
        trim(
                () -> catalog.all().stream().filter(stream -> cluster.runs(stream.job())),
                (stream, transaction) -> cluster.claim(stream.job(), transaction));
    }

    private void trim(Supplier<Stream<DataStream>> chosen, BiPredicate<DataStream, Transaction> permitted) {
        // The time is read first. With a later time, a period that has just been raised would still be applied.
        long now = store.clock().millis();
        tolerating(() -> {
            store.state().catchUp();
            for (DataStream stream : chosen.get().toList()) {
                if (stream.servesData() && stream.horizon(now) > stream.createdMillis()) {
                    tolerating(() -> trim(stream, holds.heldFrom(stream, stream.horizon(now)), permitted));
                }
            }
        });
    }

    private void trim(DataStream seen, long beforeMillis, BiPredicate<DataStream, Transaction> permitted) {
        store.logs().trim(seen.log(), beforeMillis);
        if (!seen.shards().withoutExpired(beforeMillis).equals(seen.shards())) {
            catalog.updateIfPresent(
                    seen.arn(),
                    (stream, transaction) -> stream.log().equals(seen.log()) && permitted.test(stream, transaction)
                            ? stream.with(stream.shards().withoutExpired(beforeMillis))
                            : stream);
        }
    }

    private void tolerating(Runnable trimming) {
        try {
            trimming.run();
        } catch (NoSuchLogException deletedMeanwhile) {
            // The log was deleted, so its space is already free.
        } catch (StoreException e) {
            failures.error(e.getMessage());
        }
    }
}
