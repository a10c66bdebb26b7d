package dev.millrace.delivery.engine;

import dev.millrace.lake.tables.DeliveryTable;
import dev.millrace.lake.tables.TableName;
import java.io.IOException;

/** A batch, or its share for one table, as that table takes it. The ledger hears of the commit. */
public record TableBatch(Batch batch, TableName table, Feeder feeder, Runnable onFilesWhole)
        implements DeliveryTable.Records {
    /** See {@link DeliveryTable.Records#feed}. */
    public interface Feeder {
        void feed(DeliveryTable.Intake intake) throws IOException;
    }

    @Override
    public long number() {
        return batch.number();
    }

    @Override
    public boolean isReplay() {
        return batch.isReplay();
    }

    @Override
    public void feed(DeliveryTable.Intake intake) throws IOException {
        feeder.feed(intake);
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
}
