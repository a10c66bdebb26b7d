package dev.millrace.glue.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.glue.registry.GlueErrors;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.net.URLEncoder;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import software.amazon.awssdk.core.SdkRequest;

/**
 * A database of the Glue Data Catalog, a table in it, or the catalog itself. Glue folds names to lower case.
 *
 * @param database empty for the catalog
 * @param table empty for a database
 */
public record CatalogName(Scope scope, String database, String table) implements Resource {
    public CatalogName {
        database = database.toLowerCase(Locale.ROOT);
        table = table.toLowerCase(Locale.ROOT);
    }

    /** The request's CatalogId is an account id, and defaults to the caller's. */
    static CatalogName of(Caller caller, SdkRequest request, String database, String table) {
        String account = request.getValueForField("CatalogId", String.class)
                .orElse(caller.scope().account());
        if (!account.matches("\\d{12}")) {
            throw GlueErrors.invalidInput("CatalogId must be the id of an account, not " + account + ".");
        }
        return new CatalogName(new Scope(account, caller.scope().region()), database, table);
    }

    /** Returns a locator for requests that name a database in this member. */
    static BiFunction<Caller, SdkRequest, CatalogName> databaseIn(String member) {
        return (caller, request) -> of(caller, request, text(request, member), "");
    }

    static BiFunction<Caller, SdkRequest, CatalogName> tableIn(String member) {
        return (caller, request) -> of(caller, request, text(request, "DatabaseName"), text(request, member));
    }

    static String text(SdkRequest request, String member) {
        return request.getValueForField(member, String.class).orElseThrow();
    }

    CatalogName itsDatabase() {
        return new CatalogName(scope, database, "");
    }

    /** Returns the key in State, which is also the prefix of the keys of everything inside. */
    String key() {
        return scope.key()
                + Stream.of(database, table)
                        .filter(name -> !name.isEmpty())
                        .map(name -> URLEncoder.encode(name, UTF_8) + "/")
                        .collect(joining());
    }

    AwsException notFound() {
        return GlueErrors.notFound(
                table.isEmpty() ? "Database " + database + " not found." : "Table " + table + " not found.");
    }

    @Override
    public Arn arn() {
        String inDatabase = table.isEmpty() ? "database/" + database : "table/" + database + "/" + table;
        return new Arn("glue", scope, database.isEmpty() ? "catalog" : inDatabase);
    }
}
