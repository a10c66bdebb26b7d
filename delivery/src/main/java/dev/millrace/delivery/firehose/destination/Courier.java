package dev.millrace.delivery.firehose.destination;

import dev.millrace.base.Reason;
import dev.millrace.base.outbound.OutboundException;
import dev.millrace.delivery.firehose.output.Failure;
import dev.millrace.lake.DestinationException;
import java.io.IOException;

/** A destination that takes records in requests. {@link Parcels} cuts them, tries them again, and reports what fails. */
public interface Courier {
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
        return Parcels.MAX_BYTES;
    }

    /** Whether waiting for an answer uses up the time for retries. */
    default boolean countsWaiting() {
        return true;
    }

    /**
     * Returns once the records that it has neither settled nor rejected are at the destination. Only a {@link
     * DestinationException} or an {@link OutboundException} uses up the time for retries. Any other failure is Millrace's own.
     */
    void send(Parcel parcel) throws IOException;

    /** Returns the code for a failure of the destination's that is not {@link Undelivered}. */
    String codeOf(IOException failure);

    /** Adds the members that this destination's lines of the error output have. */
    default Failure describe(Failure failure, Parcel.Item item) {
        return failure;
    }
}
