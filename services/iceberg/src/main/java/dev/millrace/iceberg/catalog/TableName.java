package dev.millrace.iceberg.catalog;

import dev.millrace.base.Arn;
import dev.millrace.wire.Permission;

/** Where a delivery's table is. This is part of stored formats. */
public record TableName(Warehouse warehouse, String namespace, String table) {
    @Override
    public String toString() {
        return namespace + "." + table;
    }

    /** S3 Tables has an id in a table's ARN, where this has its names. */
    public Permission permissionTo(String action) {
        return Permission.on("s3tables:" + action, warehouse.arnOf("/table/" + namespace + "/" + table));
    }

    public Permission gluePermissionTo(String action) {
        return Permission.on(
                "glue:" + action,
                new Arn("glue", warehouse.scope(), "table/" + warehouse.gluePath() + namespace + "/" + table));
    }
}
