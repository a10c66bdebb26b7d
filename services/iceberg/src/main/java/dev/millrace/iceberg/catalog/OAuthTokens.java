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
    private static final Duration UNSTATED_LIFE = Duration.ofMinutes(5);

    private final ExternalCatalog catalog;
    private final InstantSource realClock;
    private volatile @Nullable Token token;

    private record Token(String value, Instant renewal) {}

    /**
     * In its own type, a provider's "bad request" would pass for the catalog's verdict on the call that needed the token.
     * It has no cause, since the provider may quote the client's secret, which is not for the readers of a delivery.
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

    /** It may block. Threads that find none each fetch their own, so that none waits in line for a provider that hangs. */
    String current() {
        Instant now = realClock.instant();
        Token held = token;
        if (held == null || !now.isBefore(held.renewal())) {
            OAuthTokenResponse reply = fetch();
            Duration life =
                    reply.expiresInSeconds() == null ? UNSTATED_LIFE : Duration.ofSeconds(reply.expiresInSeconds());
            held = new Token(reply.token(), now.plus(life.multipliedBy(4).dividedBy(5)));
            token = held;
        }
        return held.value();
    }

    void forget() {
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
