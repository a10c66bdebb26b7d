package dev.millrace.firehose.destination;

import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.firehose.output.Failure;
import dev.millrace.outbound.http.OutboundException;
import java.io.IOException;

/** A destination that takes records in requests. {@link RequestBatcher} cuts them, tries them again, and reports what fails. */
public interface RequestSender {
    /** A request has failed, and may be tried again. */
    final class Undelivered extends DestinationException {
        private final String code;

        /** The message must quote nothing. */
        public Undelivered(String code, String message) {
            this(code, Reason.of(message));
        }

        public Undelivered(String code, Reason reason) {
            super(reason);
            this.code = code;
        }

        String code() {
            return code;
        }
    }

    /** The error-output-type. */
    String errorType();

    /** The most that the records of a request may have, below the buffer's size. */
    default int maxBytes() {
        return RequestBatcher.MAX_BYTES;
    }

    /** Whether waiting for an answer uses up the time for retries. */
    default boolean countsWaiting() {
        return true;
    }

    /**
     * Returns once the records that it has neither settled nor rejected are at the destination. Only a {@link
     * DestinationException} or an {@link OutboundException} uses up the time for retries. Any other failure is Millrace's own.
     */
    void send(RequestBatch parcel) throws IOException;

    /** Returns the code for a failure of the destination's that is not {@link Undelivered}. */
    String codeOf(IOException failure);

    /** Adds the members that this destination's lines of the error output have. */
    default Failure describe(Failure failure, RequestBatch.Item item) {
        return failure;
    }
}
