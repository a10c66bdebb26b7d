/**
 * The interfaces through which streams learn about the deliveries that read them, without depending on those.
 * {@code RetentionHolds} keep records that are not delivered yet from being trimmed.
 */
package dev.millrace.streams.dependents;
