/**
 * Runs triggers on the {@link dev.millrace.delivery.consumer.ConsumerLoop}. A job follows each trigger's lifecycle,
 * and a handler calls its function.
 */
package dev.millrace.triggers.running;
