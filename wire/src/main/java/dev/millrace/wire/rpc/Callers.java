package dev.millrace.wire.rpc;

import dev.millrace.base.Scope;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.http.Request;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the caller of a request. Any access key is accepted, and all of them belong to one account. */
public final class Callers {
    public static final String DEFAULT_ACCOUNT = "000000000000";

    private static final Caller UNSIGNED = new Caller(new Scope(DEFAULT_ACCOUNT, "us-east-1"));
    private static final String CREDENTIAL = "Credential=";

    // Nearly every call to a server names the same region as the one before.
    private volatile Caller latest = UNSIGNED;

    public Caller identify(Request request) {
        String credential = credentialOf(request);
        if (credential == null) {
            return UNSIGNED;
        }
        String[] parts = credential.split("/", -1);
        if (parts.length < 5) {
            throw incomplete("Credential must have the form KEY/DATE/REGION/SERVICE/aws4_request.");
        }
        String region = parts[parts.length - 3];
        Caller caller = latest;
        if (!caller.scope().region().equals(region)) {
            try {
                caller = new Caller(new Scope(DEFAULT_ACCOUNT, region));
            } catch (IllegalArgumentException e) {
                throw AwsException.client(
                        "InvalidSignatureException",
                        "Credential should be scoped to a valid region. " + e.getMessage() + ".");
            }
            latest = caller;
        }
        return caller;
    }

    /** Whether the request is signed for this service. */
    public static boolean isSignedFor(String service, Request request) {
        String authorization = request.header(HttpHeaderNames.AUTHORIZATION);
        return authorization != null && authorization.contains("/" + service + "/aws4_request");
    }

    private static @Nullable String credentialOf(Request request) {
        String authorization = request.header(HttpHeaderNames.AUTHORIZATION);
        if (authorization == null) {
            return presignedCredential(request.uri());
        }
        int start = authorization.indexOf(CREDENTIAL);
        if (start < 0) {
            throw incomplete("Authorization header requires 'Credential' parameter.");
        }
        int end = authorization.indexOf(',', start);
        return authorization.substring(start + CREDENTIAL.length(), end < 0 ? authorization.length() : end);
    }

    private static @Nullable String presignedCredential(String uri) {
        try {
            List<String> values = new QueryStringDecoder(uri).parameters().get("X-Amz-Credential");
            return values == null ? null : values.get(0);
        } catch (IllegalArgumentException e) {
            throw AwsException.client("MalformedQueryString", "The query string has a bad escape sequence.");
        }
    }

    private static AwsException incomplete(String message) {
        return AwsException.client("IncompleteSignatureException", message);
    }
}
