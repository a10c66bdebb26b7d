package dev.millrace.prices;

/**
 * One way to do a stream's work: a capacity mode, and a channel or Firehose for each delivery.
 *
 * @param bill without Advantage's minimum, which is the account's
 * @param committed the traffic that counts towards that minimum
 */
public record Plan(Mode mode, Bill bill, Traffic committed) {
    public enum Mode {
        PROVISIONED("Provisioned"),
        STANDARD("On-demand Standard"),
        ADVANTAGE("On-demand Advantage"),
        /** Firehose takes the records, and there is no stream. */
        FIREHOSE("Firehose");

        private final String title;

        Mode(String title) {
            this.title = title;
        }

        String title() {
            return title;
        }
    }

    /** Bytes a second. {@code written} has each record rounded up. */
    public record Traffic(double written, double exactlyWritten, double read) {
        static final Traffic NONE = new Traffic(0, 0, 0);

        Traffic plus(Traffic other) {
            return new Traffic(written + other.written, exactlyWritten + other.exactlyWritten, read + other.read);
        }
    }

    boolean fits() {
        return bill.objection() == null;
    }
}
