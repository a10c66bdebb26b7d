package dev.millrace.iceberg.tables;

import org.jspecify.annotations.Nullable;

import dev.millrace.iceberg.rows.TypedRows;
import dev.millrace.wire.Permission;
import java.util.Map;
import org.apache.iceberg.Table;

/**
 * A table that someone else has made. Its columns and partitions are taken as they are at each attempt.
 *
 * @param embedded whether it is in the embedded catalog, where nothing else would remove its old metadata and snapshots
 */
record GivenTable(TableName name, @Nullable String loggedName, boolean embedded) implements TableOwnership {
    @Override
    public Permission permissionToAppend() {
        Permission permission = name.gluePermissionTo("UpdateTable");
        return loggedName == null ? permission : permission.loggedAs(loggedName);
    }

    @Override
    public Layout layoutOf(Table table) {
        FormerNames names = new FormerNames(table);
        TypedRows rows = new TypedRows(names.schema());
        RowProjection projection = new RowProjection(names.schema(), names.tableIds(), table.schema());
        return new CurrentLayout(table, json -> projection.apply(rows.read(json)));
    }

    @Override
    public Map<String, String> propertiesToSet(Table table) {
        return embedded ? TableMaintenance.defaultsFor(table.properties()) : Map.of();
    }

    @Override
    public void requireMarks(Marks marks) {
        // Whichever table has the name is the one that the user means.
    }

    @Override
    public boolean expiresSnapshots() {
        return embedded;
    }

    @Override
    public boolean wroteDefaultAge(Marks marks) {
        return false;
    }
}
