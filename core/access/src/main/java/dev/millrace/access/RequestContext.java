package dev.millrace.access;

import dev.millrace.access.policy.AuthorizationRequest;
import dev.millrace.base.Arn;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The authorization request of one caller for one permission. It supplies the value of each condition key. */
record RequestContext(
        Caller caller,
        Map<String, String> principalTags,
        Permission permission,
        @Nullable ResourceAttributes attributes,
        InstantSource realClock)
        implements AuthorizationRequest {
    private static final String PRINCIPAL_TAG = "aws:principaltag/";
    private static final String RESOURCE_TAG = "aws:resourcetag/";

    @Override
    public String action() {
        return permission.action();
    }

    @Override
    public String resource() {
        return attributes == null ? permission.resource() : attributes.arn().toString();
    }

    @Override
    public String principal() {
        return caller.arn();
    }

    @Override
    public String account() {
        return caller.scope().account();
    }

    @Override
    public List<String> valuesOf(String key) {
        if (key.startsWith(PRINCIPAL_TAG)) {
            return valuesIn(principalTags, key.substring(PRINCIPAL_TAG.length()));
        }
        if (key.startsWith(RESOURCE_TAG)) {
            return attributes == null
                    ? List.of()
                    : valuesIn(attributes.tags().get(), key.substring(RESOURCE_TAG.length()));
        }
        boolean isUser = principal().contains(":user/");
        InetAddress source = caller.source();
        return switch (key) {
            case "aws:currenttime" -> List.of(realClock.instant().toString());
            case "aws:epochtime" -> List.of(Long.toString(realClock.instant().getEpochSecond()));
            case "aws:principalaccount" -> List.of(account());
            case "aws:principalarn" -> List.of(principal());
            case "aws:principaltype" ->
                List.of(isUser ? "User" : principal().contains(":role/") ? "AssumedRole" : "Account");
            case "aws:requestedregion" -> List.of(region());
            case "aws:resourceaccount" -> List.of(permission.account());
            case "aws:securetransport" -> List.of(Boolean.toString(caller.overTls()));
            case "aws:sourceip" -> source == null ? List.of() : List.of(NetUtil.toAddressString(source));
            case "aws:username" ->
                isUser ? List.of(principal().substring(principal().lastIndexOf('/') + 1)) : List.of();
            default -> permission.conditionKeys().getOrDefault(key, List.of());
        };
    }

    /** A caller may sign for any region, and reach a resource of another by its ARN. */
    private String region() {
        Arn regional = permission.regional();
        return (regional == null ? caller.scope() : regional.scope()).region();
    }

    /** Tag keys are case-sensitive and condition keys are not, so one condition key can match several tags. */
    private static List<String> valuesIn(Map<String, String> tags, String lowerKey) {
        return tags.entrySet().stream()
                .filter(tag -> tag.getKey().toLowerCase(Locale.ROOT).equals(lowerKey))
                .map(Map.Entry::getValue)
                .toList();
    }
}
