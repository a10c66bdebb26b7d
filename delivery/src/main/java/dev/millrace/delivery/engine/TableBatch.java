package dev.millrace.delivery.engine;

import dev.millrace.base.metrics.Amount;
import dev.millrace.iceberg.catalog.TableName;
import dev.millrace.iceberg.tables.DeliveryTable;
import dev.millrace.iceberg.tables.TableAppend;
import dev.millrace.iceberg.tables.TableBatchId;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** A batch, or its share for one table, as that table takes it. The ledger hears of the commit. */
public record TableBatch(Batch batch, TableName table, Feeder feeder, Recounter recounter, Runnable onFilesWhole) {
    /** Gives each record to the table. Returns those that it refused, by their reason, once they are safe elsewhere. */
    public interface Feeder {
        Map<String, Amount> feed(TableAppend intake) throws IOException;
    }

    /** Tells the ledger what an earlier attempt did, whose {@link Feeder} returned this. It must change no error output. */
    public interface Recounter {
        void recount(Map<String, Amount> refused) throws IOException;
    }

    /** Returns one that can only be {@linkplain DeliveryTable#abandon abandoned}, and reads no record. */
    public static TableBatch toAbandon(Batch batch, TableName table) {
        return new TableBatch(batch, table, intake -> Map.of(), refused -> {}, () -> {});
    }

    public void appendTo(DeliveryTable target) throws IOException {
        try (TableAppend append = target.begin(id())) {
            Map<String, Amount> earlier = append.earlierCommit();
            if (earlier == null) {
                Map<String, Amount> refused = feeder.feed(append);
                append.finishFiles();
                onFilesWhole.run();
                TableAppend.Outcome outcome = append.commit(refused);
                Optional.ofNullable(outcome.snapshot())
                        .ifPresent(commit -> batch.ledger().committed(table, commit));
                earlier = outcome.earlierCommit();
            }
            if (earlier != null) {
                recounter.recount(earlier);
            }
        }
    }

    /** Returns whether an earlier attempt has committed. */
    public boolean abandonIn(DeliveryTable target) throws IOException {
        Map<String, Amount> earlier = target.abandon(id());
        if (earlier != null) {
            recounter.recount(earlier);
        }
        return earlier != null;
    }

    private TableBatchId id() {
        return new TableBatchId(
                batch.id(),
                batch.number(),
                batch.isKnownByNumber(),
                batch.isReplay(),
                batch.job().label(),
                batch::checkWanted,
                batch::requireCurrent);
    }
}
