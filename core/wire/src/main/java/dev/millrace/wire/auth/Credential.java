package dev.millrace.wire.auth;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An access key, and the principal that it stands for.
 *
 * @param sessionToken must come with each request, if there is one
 */
public record Credential(
        String accessKeyId,
        String secret,
        @Nullable String sessionToken,
        @Nullable Instant expiration,
        String principal) {
    public String account() {
        return principal.split(":", 6)[4];
    }

    @Override
    public String toString() {
        return accessKeyId;
    }
}
