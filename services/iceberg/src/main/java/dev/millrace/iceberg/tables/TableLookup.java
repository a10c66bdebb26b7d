package dev.millrace.iceberg.tables;

import dev.millrace.access.Actor;
import dev.millrace.base.Reason;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the catalog for tables before anything is delivered to them. */
public final class TableLookup {
    private static final Logger LOG = LoggerFactory.getLogger(TableLookup.class);

    private TableLookup() {}

    /**
     * Whether the actor may not see one of the tables, or the catalog says that it has no such table. A catalog that fails
     * proves nothing, and is asked no further. It may block.
     */
    public static boolean anyIsMissing(Lake lake, Actor actor, List<TableName> names) {
        if (actor.isChecked() && !names.stream().allMatch(name -> maySee(actor, name))) {
            return true;
        }
        try {
            for (TableName name : names) {
                TableFailures failures = new TableFailures(lake, name);
                failures.inSession(
                        new WriteOptions(null, null, null),
                        session -> failures.inCatalog(
                                () -> session.catalog().loadTable(CatalogSession.identifierOf(name))));
            }
        } catch (TableAbsentException e) {
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot tell whether the tables {} exist: {}", names, Reason.of(e));
        }
        return false;
    }

    private static boolean maySee(Actor actor, TableName name) {
        return Stream.of("GetTable", "UpdateTable")
                .anyMatch(action -> actor.access().allows(actor.caller(), name.gluePermissionTo(action)));
    }
}
