package dev.millrace.lake.tables;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A table bucket. Its ARN is the warehouse's name in a catalog. */
public record Warehouse(Scope scope, String name) {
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

    String key() {
        return scope.key() + name + "/";
    }

    @Override
    public String toString() {
        return new Arn("s3tables", scope, "bucket/" + name).toString();
    }
}
