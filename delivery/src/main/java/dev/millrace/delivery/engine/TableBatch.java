package dev.millrace.delivery.engine;

import dev.millrace.delivery.activity.Amount;
import dev.millrace.iceberg.tables.DeliveryTable;
import dev.millrace.iceberg.tables.TableName;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** A batch, or its share for one table, as that table takes it. The ledger hears of the commit. */
public record TableBatch(Batch batch, TableName table, Feeder feeder, Recounter recounter, Runnable onFilesWhole)
        implements DeliveryTable.Records {
    /** See {@link DeliveryTable.Records#feed}. */
    public interface Feeder {
        Map<String, Amount> feed(DeliveryTable.Intake intake) throws IOException;
    }

    /** Tells the ledger what an earlier attempt did, whose {@link Feeder} returned this. It must change no error output. */
    public interface Recounter {
        void recount(Map<String, Amount> refused) throws IOException;
    }

    /** Returns one that can only be {@linkplain DeliveryTable#abandon abandoned}, and reads no record. */
    public static TableBatch toAbandon(Batch batch, TableName table) {
        return new TableBatch(batch, table, intake -> Map.of(), refused -> {}, () -> {});
    }

    @Override
    public UUID id() {
        return batch.id();
    }

    @Override
    public boolean isKnownByNumber() {
        return batch.isKnownByNumber();
    }

    @Override
    public long number() {
        return batch.number();
    }

    @Override
    public String label() {
        return batch.job().label();
    }

    @Override
    public boolean isReplay() {
        return batch.isReplay();
    }

    @Override
    public Map<String, DeliveryTable.Refused> feed(DeliveryTable.Intake intake) throws IOException {
        Map<String, DeliveryTable.Refused> refused = new TreeMap<>();
        feeder.feed(intake)
                .forEach(
                        (reason, some) -> refused.put(reason, new DeliveryTable.Refused(some.records(), some.bytes())));
        return refused;
    }

    @Override
    public void foundCommitted(Map<String, DeliveryTable.Refused> refused) throws IOException {
        Map<String, Amount> amounts = new TreeMap<>();
        refused.forEach((reason, some) -> amounts.put(reason, new Amount(some.records(), some.bytes())));
        recounter.recount(amounts);
    }

    @Override
    public void filesAreWhole() {
        onFilesWhole.run();
    }

    @Override
    public void committed(DeliveryTable.Commit commit) {
        batch.ledger().committed(table, commit);
    }

    @Override
    public void checkWanted() {
        batch.checkWanted();
    }

    @Override
    public void requireCurrent() {
        batch.requireCurrent();
    }
}
