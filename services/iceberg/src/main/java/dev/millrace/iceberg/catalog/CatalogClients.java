package dev.millrace.iceberg.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.http.SecretHeaders;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.InstantSource;
import java.util.Map;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.HTTPHeaders;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.auth.OAuth2Util;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;

/**
 * Creates the HTTP clients of an external catalog, and authenticates their requests. Any thread may use it.
 *
 * <p>A client lasts for one batch, but all clients share one token and the server's credentials. Iceberg's own
 * authentication is configured only by strings, so it cannot share them.
 */
public final class CatalogClients {
    private final ExternalCatalog catalog;
    private final Signer signer;
    private final @Nullable OAuthTokens tokens;

    public CatalogClients(ExternalCatalog catalog, AwsCredentialsProvider credentials, InstantSource realClock) {
        this.catalog = catalog;
        this.signer = new Signer(credentials);
        this.tokens = catalog.credential() == null ? null : new OAuthTokens(catalog, realClock);
    }

    ExternalCatalog catalog() {
        return catalog;
    }

    RESTClient open(Map<String, String> properties) {
        Session session = new Session();
        RESTClient client = HTTPClient.builder(properties)
                .uri(requireNonNull(properties.get(CatalogProperties.URI)))
                .withHeaders(RESTUtil.configHeaders(properties))
                .withAuthSession(session)
                .build();
        return (RESTClient) Proxy.newProxyInstance(
                RESTClient.class.getClassLoader(),
                new Class<?>[] {RESTClient.class},
                // Iceberg puts its own session in place of ours before each call.
                (proxy, method, arguments) ->
                        method.getName().equals("withAuthSession") ? proxy : call(client, session, method, arguments));
    }

    /** Retries once with a new token, which may have been revoked. A call that was refused has had no effect. */
    private @Nullable Object call(RESTClient client, Session session, Method method, Object @Nullable [] arguments)
            throws Throwable {
        for (boolean mayRenew = true; ; mayRenew = false) {
            try {
                return method.invoke(client, arguments);
            } catch (InvocationTargetException e) {
                if (tokens == null || !mayRenew || !(e.getCause() instanceof NotAuthorizedException)) {
                    throw session.withoutSecrets(requireNonNull(e.getCause()));
                }
                tokens.invalidate();
            }
        }
    }

    private Map<String, String> headersFor(HTTPRequest request) {
        ExternalCatalog.Signing signing = catalog.signing();
        if (signing == null) {
            return OAuth2Util.authHeaders(tokens == null ? catalog.token() : tokens.current());
        }
        SdkHttpRequest.Builder unsigned = SdkHttpRequest.builder()
                .method(SdkHttpMethod.fromValue(request.method().name()))
                .uri(request.requestUri());
        request.headers().entries().forEach(header -> unsigned.putHeader(header.name(), header.value()));
        ContentStreamProvider body =
                ContentStreamProvider.fromUtf8String(requireNonNullElse(request.encodedBody(), ""));
        return signer.signedHeaders(unsigned.build(), body, signing.name(), signing.region());
    }

    @Override
    public String toString() {
        return catalog.toString();
    }

    private final class Session implements AuthSession {
        private volatile Map<String, String> sent = Map.of();

        /** A catalog that refuses a token or a signature may quote it. */
        Throwable withoutSecrets(Throwable failure) {
            String message = SecretHeaders.mask(String.valueOf(failure.getMessage()), sent);
            if (failure instanceof NotAuthorizedException) {
                return new NotAuthorizedException("%s", message);
            }
            return failure instanceof ForbiddenException ? new ForbiddenException("%s", message) : failure;
        }

        @Override
        public HTTPRequest authenticate(HTTPRequest request) {
            Map<String, String> headers = headersFor(request);
            sent = headers;
            return ImmutableHTTPRequest.builder()
                    .from(request)
                    .headers(request.headers().putIfAbsent(HTTPHeaders.of(headers)))
                    .build();
        }

        @Override
        public void close() {
            // It holds nothing of its own.
        }
    }
}
