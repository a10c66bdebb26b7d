package dev.millrace.triggers.running;

import dev.millrace.base.Reason;

/**
 * What holds a trigger up.
 *
 * @param summary is all that the API shows
 * @param ours whether it is a failure of Millrace's own
 */
record Problem(String summary, Reason reason, boolean ours) {
    Problem(String summary, Reason reason) {
        this(summary, reason, false);
    }

    static Problem ofOurs(Throwable failure) {
        return new Problem("Internal error", Reason.of(failure), true);
    }

    static Problem ofCall(Reason reason) {
        return new Problem("Function call failed", reason);
    }

    /** Returns it as a LastProcessingResult. */
    String result() {
        return "PROBLEM: " + summary;
    }

    /** It may quote records. */
    String inDetail() {
        return summary + ": " + reason.detail();
    }

    @Override
    public String toString() {
        return summary + ": " + reason;
    }
}
