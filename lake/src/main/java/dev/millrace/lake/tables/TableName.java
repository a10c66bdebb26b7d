package dev.millrace.lake.tables;

/** Where a delivery's table is. This is part of stored formats. */
public record TableName(Warehouse warehouse, String namespace, String table) {
    @Override
    public String toString() {
        return namespace + "." + table;
    }
}
