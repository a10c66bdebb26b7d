package dev.millrace.delivery.triggers.running;

import dev.millrace.delivery.scheduling.Reasons;

/**
 * What holds a trigger up.
 *
 * @param detail may quote a function, so it is for the log and not for the API
 */
record Problem(String summary, String detail) {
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
