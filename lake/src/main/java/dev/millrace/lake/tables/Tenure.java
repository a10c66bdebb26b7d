package dev.millrace.lake.tables;

import dev.millrace.lake.UnusableDestinationException;
import dev.millrace.wire.Permission;
import java.io.IOException;
import java.util.UUID;
import org.apache.iceberg.Table;

/** What differs between a table that a writer has made for itself and one that it was given. */
interface Tenure {
    TableName name();

    Permission permissionToAppend();

    Layout layoutOf(Table table) throws IOException;

    /** Returns what counts as the last attempt where the table records none, or throws if it must record one. */
    Attempt unrecordedAttemptOf(UUID writer) throws IOException;

    boolean expiresSnapshots();

    UnusableDestinationException absence();
}
