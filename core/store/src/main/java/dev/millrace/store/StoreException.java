package dev.millrace.store;

import dev.millrace.base.Explained;
import java.nio.file.FileSystemException;

/** The storage failed, or refused to open. The message is fit for an operator. */
public class StoreException extends RuntimeException implements Explained {
    public StoreException(String message) {
        super(message);
    }

    public StoreException(String doing, Exception cause) {
        super(doing + ": " + reason(cause), cause);
    }

    // The message of a FileSystemException is often the bare path, with the reason in its type.
    private static String reason(Exception cause) {
        return cause instanceof FileSystemException || cause.getMessage() == null
                ? cause.toString()
                : cause.getMessage();
    }
}
