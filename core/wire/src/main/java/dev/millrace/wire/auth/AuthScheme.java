package dev.millrace.wire.auth;

import java.util.List;

/**
 * How callers sign in to one service.
 *
 * @param signingNames those that a signature's scope may name, the usual one first
 */
public record AuthScheme(ErrorDialect dialect, List<String> signingNames) {
    public AuthScheme(ErrorDialect dialect, String... signingNames) {
        this(dialect, List.of(signingNames));
    }
}
