package dev.millrace.wire.auth;

import java.util.List;

/**
 * How callers authenticate to one service.
 *
 * @param signingNames the service names that a signature's scope may have, the usual one first
 */
public record AuthScheme(ErrorDialect dialect, List<String> signingNames) {
    public AuthScheme(ErrorDialect dialect, String... signingNames) {
        this(dialect, List.of(signingNames));
    }
}
