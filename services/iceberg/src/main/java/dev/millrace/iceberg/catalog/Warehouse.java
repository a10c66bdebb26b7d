package dev.millrace.iceberg.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.wire.Permission;
import java.io.IOException;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A table bucket. Its ARN is the warehouse's name in a catalog. */
public record Warehouse(Scope scope, String name) {
    private static final String GLUE_BUCKET = "glue-catalog";
    private static final Pattern CATALOG = Pattern.compile("catalog(?:/s3tablescatalog/([a-z0-9_-]{3,63}))?");
    private static final Pattern RESOURCE = Pattern.compile("bucket/([a-z0-9_-]{3,63})");

    /**
     * Reads an ARN.
     *
     * @throws IllegalArgumentException if it is not a table bucket's
     */
    public static Warehouse parse(String text) {
        Arn arn = Arn.parse(text);
        Matcher resource = RESOURCE.matcher(arn.resource());
        if (!arn.service().equals("s3tables") || !resource.matches()) {
            throw new IllegalArgumentException(
                    "A table bucket's ARN has the form arn:aws:s3tables:REGION:ACCOUNT:bucket/NAME");
        }
        return new Warehouse(arn.scope(), resource.group(1));
    }

    /**
     * Returns the table bucket that stands for a catalog of Glue's: the one that it names, or else "glue-catalog".
     *
     * @throws IllegalArgumentException if it is not such a catalog's ARN
     */
    public static Warehouse ofCatalog(String text) {
        Arn arn = Arn.parse(text);
        Matcher resource = CATALOG.matcher(arn.resource());
        if (!arn.service().equals("glue") || !resource.matches()) {
            throw new IllegalArgumentException(
                    "A catalog's ARN ends in :catalog, or in :catalog/s3tablescatalog/BUCKET");
        }
        return new Warehouse(arn.scope(), requireNonNullElse(resource.group(1), GLUE_BUCKET));
    }

    public Permission permissionTo(String action) {
        return Permission.on("s3tables:" + action, arnOf(""));
    }

    /** Returns what follows {@code table/} in Glue's ARNs of its tables, up to the database. */
    String gluePath() {
        return name.equals(GLUE_BUCKET) ? "" : "s3tablescatalog/" + name + "/";
    }

    String glueCatalogId() {
        return scope.account() + (name.equals(GLUE_BUCKET) ? "" : ":s3tablescatalog/" + name);
    }

    /** Returns the bucket for its files. Every account has a Glue catalog, so that bucket's name includes the account. */
    public String bucket() {
        return name.equals(GLUE_BUCKET) && !scope.account().equals(Scope.DEFAULT_ACCOUNT)
                ? name + "-" + scope.account()
                : name;
    }

    /** Creates the bucket if necessary, and returns the location for a new table. */
    String newLocation(Buckets buckets, String namespace, String table) throws IOException {
        String directory = namespace + "/" + directoryOf(table);
        buckets.createFor(new ObjectId(bucket(), directory + "/metadata"));
        return new ObjectId(bucket(), directory).toString();
    }

    /** The random suffix separates a table's files from those of an earlier table with the same name. */
    static String directoryOf(String table) {
        return table + "/" + UUID.randomUUID();
    }

    Arn arnOf(String path) {
        return new Arn("s3tables", scope, "bucket/" + name + path);
    }

    String key() {
        return scope.key() + name + "/";
    }

    @Override
    public String toString() {
        return arnOf("").toString();
    }
}
