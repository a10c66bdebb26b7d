package dev.millrace.iceberg.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Explained;
import dev.millrace.base.Reason;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.auth.OAuth2Properties;
import org.apache.iceberg.rest.auth.OAuth2Util;
import org.apache.iceberg.rest.responses.OAuthTokenResponse;
import org.jspecify.annotations.Nullable;

/** The access token of a catalog's OAuth 2 client, got by the client credentials grant. Any thread may use it. */
final class OAuthTokens {
    private static final Duration DEFAULT_LIFETIME = Duration.ofMinutes(5);

    private final ExternalCatalog catalog;
    private final InstantSource realClock;
    private volatile @Nullable Token token;

    private record Token(String value, Instant renewal) {}

    /**
     * Wraps the provider's error, which would otherwise be mistaken for the catalog's answer. It has no cause, because the
     * provider may quote the client's secret and users can read a delivery's errors.
     */
    private static final class NoTokenException extends RESTException implements Explained {
        private static final Pattern CODE =
                Pattern.compile("invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type");

        NoTokenException(URI url, Exception failure) {
            super(
                    "Cannot get a token from %s%s: %s",
                    url.getAuthority(),
                    url.getRawPath(),
                    CODE.matcher(String.valueOf(failure.getMessage()))
                            .results()
                            .map(MatchResult::group)
                            .findFirst()
                            .orElseGet(() -> Reason.of(failure).summary()));
        }
    }

    OAuthTokens(ExternalCatalog catalog, InstantSource realClock) {
        this.catalog = catalog;
        this.realClock = realClock;
    }

    /** Returns a valid token. Each thread that finds none fetches its own, so a hanging provider creates no queue. */
    String current() {
        Instant now = realClock.instant();
        Token cached = token;
        if (cached == null || !now.isBefore(cached.renewal())) {
            OAuthTokenResponse reply = fetch();
            Duration lifetime =
                    reply.expiresInSeconds() == null ? DEFAULT_LIFETIME : Duration.ofSeconds(reply.expiresInSeconds());
            cached = new Token(reply.token(), now.plus(lifetime.multipliedBy(4).dividedBy(5)));
            token = cached;
        }
        return cached.value();
    }

    void invalidate() {
        token = null;
    }

    private OAuthTokenResponse fetch() {
        URI url = requireNonNullElse(
                catalog.tokenUrl(), URI.create(catalog.uri().toString().replaceFirst("/*$", "/v1/oauth/tokens")));
        try (RESTClient client = HTTPClient.builder(ExternalCatalog.HTTP_PROPERTIES)
                .uri(url)
                .withAuthSession(AuthSession.EMPTY)
                .build()) {
            return OAuth2Util.fetchToken(
                    client,
                    Map.of(),
                    requireNonNull(catalog.credential()),
                    requireNonNullElse(catalog.scope(), OAuth2Properties.CATALOG_SCOPE),
                    url.toString(),
                    Map.of());
        } catch (IOException | RuntimeException e) {
            throw new NoTokenException(url, e);
        }
    }
}
