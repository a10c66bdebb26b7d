package dev.millrace.wire.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import dev.millrace.wire.http.Request;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Identifies the caller of a request, with or without verifying its signature. Thread-safe. */
public final class Callers {
    public static final Scope DEFAULT_SCOPE = new Scope(Scope.DEFAULT_ACCOUNT, "us-east-1");
    private static final String BASIC = "Basic ";
    private static final Duration SKEW = Duration.ofMinutes(5);
    private static final Duration S3_SKEW = Duration.ofMinutes(15);
    private static final int MAX_SIGNING_KEYS = 10_000;

    private final InstantSource realClock;

    // Only keys that have verified a request are cached, so unauthenticated clients cannot evict them.
    private final Map<SigningKeyName, byte[]> signingKeys = new ConcurrentHashMap<>();

    // Nearly every call to a server names the same region as the one before.
    private volatile Scope latest = DEFAULT_SCOPE;

    // Nearly every call is also signed in the same second as the one before.
    private volatile ParsedTime latestTime = new ParsedTime("19700101T000000Z", Instant.EPOCH);

    private record ParsedTime(String text, Instant instant) {}

    private record SigningKeyName(Credential credential, SigV4Authorization.CredentialScope scope) {}

    public Callers(InstantSource realClock) {
        this.realClock = realClock;
    }

    /** Whether the request is signed for this service. */
    public static boolean isSignedFor(String service, Request request) {
        String authorization = request.header(HttpHeaderNames.AUTHORIZATION);
        return authorization != null && authorization.contains("/" + service + "/aws4_request");
    }

    /** Whether a request to S3 can be authenticated before its body has come. */
    public static boolean isVerifiableByHead(Request request) {
        return request.header(HttpHeaderNames.AUTHORIZATION) == null || request.header(ContentHash.HEADER) != null;
    }

    /** Accepts any access key, and none. All of them belong to one account. S3's presigned URLs still expire. */
    public Caller onTrust(Request request, AuthScheme authScheme) {
        if (authScheme.dialect() == ErrorDialect.S3) {
            SigV2Query presigned = SigV2Query.of(request);
            if (presigned != null) {
                checkExpiry(presigned);
            } else if (SigV4Authorization.isPresigned(request)) {
                checkTime(SigV4Authorization.of(request), S3_SKEW);
            }
            ContentHash.checkIfGiven(request);
        }
        boolean regional = authScheme.dialect() != ErrorDialect.S3 && authScheme.dialect() != ErrorDialect.HTTP;
        SigV4Authorization.CredentialScope claimed = regional ? SigV4Authorization.CredentialScope.of(request) : null;
        Scope scope = claimed == null ? DEFAULT_SCOPE : scopeOf(Scope.DEFAULT_ACCOUNT, claimed.region());
        return new Caller(scope, Caller.rootOf(scope), null, request.source(), request.isOverTls());
    }

    /** Throws a {@link Refusal} unless the sender knows the secret of one of the credentials. */
    public Caller verified(Request request, AuthScheme authScheme, Function<String, Optional<Credential>> credentials) {
        String authorization = requireNonNullElse(request.header(HttpHeaderNames.AUTHORIZATION), "");
        if (authScheme.dialect() == ErrorDialect.HTTP
                && authorization.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            return callerOf(byPassword(request, authorization, credentials), DEFAULT_SCOPE.region(), request);
        }
        SigV2Query presigned = authScheme.dialect() == ErrorDialect.S3 ? SigV2Query.of(request) : null;
        if (presigned != null) {
            return callerOf(bySigV2(request, presigned, credentials), DEFAULT_SCOPE.region(), request);
        }
        SigV4Authorization sigV4 = SigV4Authorization.of(request);
        Credential credential = credentials
                .apply(sigV4.scope().accessKeyId())
                .orElseThrow(() -> invalidToken(Refusal.Kind.UNKNOWN_KEY));
        checkScope(sigV4, authScheme);
        checkTime(sigV4, authScheme.dialect() == ErrorDialect.S3 ? S3_SKEW : SKEW);
        SigningKeyName name = new SigningKeyName(credential, sigV4.scope());
        byte[] known = signingKeys.get(name);
        byte[] key = known != null ? known : Signature.keyOf(credential.secret(), sigV4.scope());
        new Signature(request, sigV4, authScheme.dialect(), key).verify();
        checkSession(credential, sigV4.sessionToken());
        Caller caller = callerOf(credential, sigV4.scope().region(), request);
        if (known == null) {
            if (signingKeys.size() >= MAX_SIGNING_KEYS) {
                signingKeys.clear();
            }
            signingKeys.put(name, key);
        }
        return caller;
    }

    private Credential bySigV2(
            Request request, SigV2Query presigned, Function<String, Optional<Credential>> credentials) {
        Credential credential =
                credentials.apply(presigned.accessKeyId()).orElseThrow(() -> invalidToken(Refusal.Kind.UNKNOWN_KEY));
        checkExpiry(presigned);
        presigned.verify(credential.secret());
        checkSession(credential, presigned.sessionToken());
        ContentHash.checkIfGiven(request);
        return credential;
    }

    private void checkExpiry(SigV2Query presigned) {
        if (realClock.instant().isAfter(presigned.expires())) {
            throw expired();
        }
    }

    private static Refusal expired() {
        return Refusal.denied("Request has expired");
    }

    private Credential byPassword(
            Request request, String authorization, Function<String, Optional<Credential>> credentials) {
        if (!request.isPrivate()) {
            throw Refusal.denied(
                    "HTTP Basic shows the secret to the network, so it is taken only over TLS or on loopback.");
        }
        String[] login;
        try {
            login = new String(
                            Base64.getDecoder()
                                    .decode(authorization
                                            .substring(BASIC.length())
                                            .strip()),
                            UTF_8)
                    .split(":", 2);
        } catch (IllegalArgumentException e) {
            throw SigV4Authorization.incomplete("HTTP Basic takes ACCESS_KEY_ID:SECRET_ACCESS_KEY, in base64.");
        }
        Credential credential = credentials
                .apply(login[0])
                .filter(found -> login.length == 2 && Hashes.isSame(login[1], found.secret()))
                .orElseThrow(() -> new Refusal(Refusal.Kind.WRONG_SIGNATURE, "The access key or its secret is wrong."));
        checkSession(credential, request.header("x-amz-security-token"));
        return credential;
    }

    private static void checkScope(SigV4Authorization sigV4, AuthScheme authScheme) {
        SigV4Authorization.CredentialScope scope = sigV4.scope();
        if (!authScheme.signingNames().contains(scope.service())) {
            throw wrongScope("Credential should be scoped to correct service: '"
                    + authScheme.signingNames().get(0) + "'.");
        }
        if (!scope.terminator().equals("aws4_request")) {
            throw wrongScope("Credential should be scoped with a valid terminator: 'aws4_request'.");
        }
        // A key that was derived for one day must not sign for another.
        if (!sigV4.time().startsWith(scope.day() + "T")) {
            throw wrongScope("Date in Credential scope does not match YYYYMMDD from X-Amz-Date.");
        }
    }

    /** SDKs recognise the first words of these messages, and then correct their clocks by the reply's Date. */
    private void checkTime(SigV4Authorization sigV4, Duration skew) {
        Instant now = realClock.instant();
        Instant signed = timeOf(sigV4);
        Instant earliest = now.minus(requireNonNullElse(sigV4.life(), skew));
        if (signed.isBefore(earliest)) {
            throw sigV4.life() != null
                    ? expired()
                    : wrongTime(
                            "Signature expired: %s is now earlier than %s (%s - %d min.)", sigV4, earliest, now, skew);
        }
        if (signed.isAfter(now.plus(skew))) {
            throw wrongTime(
                    "Signature not yet current: %s is still later than %s (%s + %d min.)",
                    sigV4, now.plus(skew), now, skew);
        }
    }

    private Instant timeOf(SigV4Authorization sigV4) {
        ParsedTime time = latestTime;
        if (!time.text().equals(sigV4.time())) {
            time = new ParsedTime(sigV4.time(), sigV4.instant());
            latestTime = time;
        }
        return time.instant();
    }

    private void checkSession(Credential credential, @Nullable String token) {
        if (!Hashes.isSame(requireNonNullElse(token, ""), requireNonNullElse(credential.sessionToken(), ""))) {
            throw invalidToken(Refusal.Kind.WRONG_TOKEN);
        }
        if (credential.expiration() != null && !realClock.instant().isBefore(credential.expiration())) {
            throw new Refusal(Refusal.Kind.EXPIRED_TOKEN, "The security token included in the request is expired");
        }
    }

    private Caller callerOf(Credential credential, String region, Request request) {
        return new Caller(
                scopeOf(credential.account(), region),
                credential.principal(),
                credential.accessKeyId(),
                request.source(),
                request.isOverTls());
    }

    private Scope scopeOf(String account, String region) {
        Scope scope = latest;
        if (!scope.region().equals(region) || !scope.account().equals(account)) {
            try {
                scope = new Scope(account, region);
            } catch (IllegalArgumentException e) {
                throw wrongScope("Credential should be scoped to a valid region. " + e.getMessage() + ".");
            }
            latest = scope;
        }
        return scope;
    }

    private static Refusal wrongScope(String message) {
        return new Refusal(Refusal.Kind.WRONG_SIGNATURE, message);
    }

    private static Refusal invalidToken(Refusal.Kind kind) {
        return new Refusal(kind, "The security token included in the request is invalid.");
    }

    @SuppressWarnings("AnnotateFormatMethod") // Both formats are above.
    private static Refusal wrongTime(
            String format, SigV4Authorization sigV4, Instant bound, Instant now, Duration skew) {
        return new Refusal(
                Refusal.Kind.WRONG_TIME,
                format.formatted(
                        sigV4.time(),
                        SigV4Authorization.TIME.format(bound),
                        SigV4Authorization.TIME.format(now),
                        skew.toMinutes()));
    }
}
