package dev.millrace.delivery.scheduling;

/**
 * The last thing that went wrong with a job on one node. It travels between nodes.
 *
 * @param reason may quote records
 * @param lasts whether the latest step met it
 * @param failedSteps how many have failed in all
 */
public record LastError(String reason, long millis, boolean lasts, long failedSteps) {}
