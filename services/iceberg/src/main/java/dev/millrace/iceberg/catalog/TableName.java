package dev.millrace.iceberg.catalog;

import dev.millrace.base.Arn;
import dev.millrace.wire.Permission;

/** The full name of a table. This is part of stored formats. */
public record TableName(Warehouse warehouse, String namespace, String table) {
    @Override
    public String toString() {
        return namespace + "." + table;
    }

    /** The table's ARN has its namespace and name, where S3 Tables has an id. */
    public Permission permissionTo(String action) {
        return Permission.on("s3tables:" + action, warehouse.arnOf("/table/" + namespace + "/" + table));
    }

    public Permission gluePermissionTo(String action) {
        return Permission.on(
                "glue:" + action,
                new Arn("glue", warehouse.scope(), "table/" + warehouse.gluePath() + namespace + "/" + table));
    }
}
