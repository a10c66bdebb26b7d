package dev.millrace.delivery.scheduling;

/**
 * A job's latest error on one node. It is sent between nodes.
 *
 * @param reason may quote records
 * @param lasts whether the latest step still had this error
 * @param failedSteps the total number of failed steps
 */
public record LastError(String reason, long millis, boolean lasts, long failedSteps) {}
