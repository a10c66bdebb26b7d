package dev.millrace.wire;

import dev.millrace.base.Scope;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * Who makes a call, and the account and region that it is addressed to.
 *
 * @param arn the principal, as error messages and policies name it
 * @param accessKeyId null unless a credential was checked
 * @param source null for a delivery, which acts from inside the server
 */
public record Caller(
        Scope scope,
        String arn,
        @Nullable String accessKeyId,
        @Nullable InetAddress source,
        boolean overTls) {
    /** Makes a caller that is the account itself. */
    public Caller(Scope scope) {
        this(scope, rootOf(scope), null, null, true);
    }

    /** Returns the same caller, addressing another region. */
    public Caller in(String region) {
        return new Caller(new Scope(scope.account(), region), arn, accessKeyId, source, overTls);
    }

    public static String rootOf(Scope scope) {
        return "arn:" + scope.partition() + ":iam::" + scope.account() + ":root";
    }
}
