package dev.millrace.delivery.scheduling;

import static java.util.Objects.requireNonNull;

import java.nio.file.FileSystemException;

/** Words a failure for the owner of a delivery. */
public final class Reasons {
    private static final int MAX_CAUSES = 5;
    private static final int MAX_CHARS = 1000;

    private Reasons() {}

    /** Libraries wrap the telling message in vaguer ones, so this gives the causes too, on one line. */
    public static String of(Throwable failure) {
        StringBuilder reason = new StringBuilder();
        Throwable cause = failure;
        for (int count = 0; cause != null && count < MAX_CAUSES; count++, cause = cause.getCause()) {
            // The message of a FileSystemException may be the bare path.
            boolean bare = cause.getMessage() == null
                    || (cause instanceof FileSystemException file && file.getReason() == null);
            String message = bare ? cause.toString() : requireNonNull(cause.getMessage());
            if (reason.indexOf(message) < 0) {
                reason.append(count == 0 ? "" : ": ").append(message);
            }
        }
        return oneLine(reason.toString());
    }

    /** Makes any text fit for one line of the log. */
    public static String oneLine(String text) {
        return text.substring(0, Math.min(MAX_CHARS, text.length())).replaceAll("[\\s\\p{Cntrl}\\p{Cs}]+", " ");
    }
}
