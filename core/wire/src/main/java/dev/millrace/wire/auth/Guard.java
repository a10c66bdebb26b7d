package dev.millrace.wire.auth;

import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.http.Request;
import org.jspecify.annotations.Nullable;

/** Authenticates and authorizes the calls of every protocol. Thread-safe, and does not block. */
public interface Guard {
    /** Throws a {@link Refusal} unless the request proves who sent it. Call it while the body is valid. */
    Caller identify(Request request, AuthScheme authScheme);

    /** Throws a {@link Refusal} unless the caller has the permission. */
    void require(Caller caller, Permission permission);

    /** Whether calls of an action are to be {@link #report reported}. */
    boolean isReported(String action);

    /** Reports the outcome of a call that was allowed. {@code error} is the type of its error, if it had one. */
    void report(Caller caller, Permission permission, @Nullable String error);
}
