/**
 * One attempt to write a batch: records go to the sinks, bad records go to the error output, and failures are retried or given up.
 * The rules are in {@link dev.millrace.delivery.attempt.SliceAttempt}.
 */
package dev.millrace.delivery.attempt;
