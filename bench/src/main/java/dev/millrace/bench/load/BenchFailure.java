package dev.millrace.bench.load;

import static java.util.Objects.requireNonNullElse;

/** Ends a run. Its message is all that the user sees, so it is one line that stands alone. */
public final class BenchFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BenchFailure(String message) {
        super(message);
    }

    /** Appends what the innermost cause says, since the layers around it only repeat that. */
    public BenchFailure(String message, Throwable cause) {
        super(message + ": " + innermost(cause), cause);
    }

    private static String innermost(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause != null
                ? innermost(cause)
                : requireNonNullElse(failure.getMessage(), failure.getClass().getSimpleName());
    }
}
