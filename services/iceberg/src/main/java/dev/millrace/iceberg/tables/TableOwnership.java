package dev.millrace.iceberg.tables;

import dev.millrace.base.DestinationException;
import dev.millrace.wire.Permission;
import java.util.Map;
import org.apache.iceberg.Table;

/** What differs between a table that a writer has made for itself and one that it was given. */
interface TableOwnership {
    TableName name();

    Permission permissionToAppend();

    /** Throws an IllegalArgumentException if the table has no place for the rows. */
    Layout layoutOf(Table table);

    /** Returns the table properties that go with a commit of rows, besides the mark. */
    Map<String, String> propertiesToSet(Table table);

    /** Throws if the marks show that this is not the writer's table. */
    void requireMarks(Marks marks) throws DestinationException;

    boolean expiresSnapshots();

    /** Whether the table's properties hold the default age of snapshots because the writer put it there. */
    boolean wroteDefaultAge(Marks marks);
}
