package dev.millrace.wire;

import dev.millrace.base.Arn;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One thing that a caller must be allowed.
 *
 * @param loggedResource the resource for the log, without any name that a record may have chosen
 * @param account the account that owns the resource
 * @param regional the parsed resource, if its ARN has an account and a region
 * @param conditionKeys the condition keys that the request itself sets, in lower case
 */
public record Permission(
        String action,
        String resource,
        String loggedResource,
        String account,
        @Nullable Arn regional,
        Map<String, List<String>> conditionKeys) {
    public static Permission on(String action, Arn resource) {
        return new Permission(
                action,
                resource.toString(),
                resource.toString(),
                resource.scope().account(),
                resource,
                Map.of());
    }

    public static Permission on(String action, String resource, String account) {
        return new Permission(action, resource, resource, account, null, Map.of());
    }

    public Permission withAction(String other) {
        return new Permission(other, resource, loggedResource, account, regional, conditionKeys);
    }

    public Permission loggedAs(String name) {
        return new Permission(action, resource, name, account, regional, conditionKeys);
    }

    public Permission withConditionKeys(Map<String, List<String>> others) {
        return new Permission(action, resource, loggedResource, account, regional, others);
    }

    public Permission withFact(String key, String value) {
        return withConditionKeys(Map.of(key.toLowerCase(Locale.ROOT), List.of(value)));
    }
}
