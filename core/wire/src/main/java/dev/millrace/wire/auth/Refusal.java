package dev.millrace.wire.auth;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Explained;
import dev.millrace.base.Reason;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A failure of authentication or authorization. Each protocol reports it in its own {@link ErrorDialect}. */
public final class Refusal extends RuntimeException implements Explained {
    private final Kind kind;
    private final String logged;

    public enum Kind {
        UNSIGNED,
        INCOMPLETE,
        UNKNOWN_KEY,
        WRONG_TOKEN,
        EXPIRED_TOKEN,
        WRONG_SIGNATURE,
        WRONG_TIME,
        WRONG_BODY,
        DENIED
    }

    public Refusal(Kind kind, String message) {
        this(kind, message, message);
    }

    /** {@code logged} is the message without any name that a record has chosen. */
    public Refusal(Kind kind, String message, String logged) {
        super(message, null, false, false);
        this.kind = kind;
        this.logged = logged;
    }

    public static Refusal denied(String message) {
        return new Refusal(Kind.DENIED, message);
    }

    /** Finds a Refusal in a failure's chain of causes. */
    public static Optional<Refusal> behind(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(Refusal.class::isInstance)
                .map(Refusal.class::cast)
                .findFirst();
    }

    public Kind kind() {
        return kind;
    }

    @Override
    public Reason reason() {
        return new Reason(logged, getMessage());
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
