package dev.millrace.delivery.triggers.running;

import dev.millrace.delivery.scheduling.Reasons;

/**
 * What holds a trigger up.
 *
 * @param detail may quote a function, so it is for the log and not for the API
 * @param ours whether it is a failure of Millrace's own
 */
record Problem(String summary, String detail, boolean ours) {
    Problem(String summary, String detail) {
        this(summary, detail, false);
    }

    static Problem ofOurs(Throwable failure) {
        return new Problem("Internal error", Reasons.of(failure), true);
    }

    static Problem ofCall(String detail) {
        return new Problem("Function call failed", Reasons.oneLine(detail));
    }

    /** Returns it as a LastProcessingResult. */
    String result() {
        return "PROBLEM: " + summary;
    }

    @Override
    public String toString() {
        return summary + ": " + detail;
    }
}
