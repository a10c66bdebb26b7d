package dev.millrace.lake.tables;

import dev.millrace.lake.UnusableDestinationException;
import dev.millrace.wire.Permission;
import java.util.UUID;
import org.apache.iceberg.Table;

/** A table that someone else has made and keeps up. Its columns and partitions are taken as they are at each attempt. */
record GivenTable(TableName name) implements Tenure {
    @Override
    public Permission permissionToAppend() {
        return name.gluePermissionTo("UpdateTable");
    }

    @Override
    public Layout layoutOf(Table table) {
        return new CurrentLayout(table);
    }

    @Override
    public Attempt unrecordedAttemptOf(UUID writer) {
        return Attempt.none(writer);
    }

    @Override
    public boolean expiresSnapshots() {
        return false;
    }

    @Override
    public UnusableDestinationException absence() {
        return new UnusableDestinationException("The table " + name + " does not exist");
    }
}
