package dev.millrace.iceberg.catalog;

import dev.millrace.base.DestinationException;

/** The catalog says that it has no such table. It may be dropped or renamed, or hidden for lack of a permission. */
public final class TableAbsentException extends DestinationException {
    public TableAbsentException(String message) {
        super(message);
    }

    TableAbsentException(TableName name, Throwable cause) {
        super("The catalog has no table " + name + ", or hides it from this server", cause);
    }
}
