/**
 * What the batch loop asks of a destination. A {@link dev.millrace.delivery.spi.SinkConnector} divides a batch into tasks, and each
 * task names a {@link dev.millrace.delivery.spi.Sink}, an error output and a retry policy. Nothing here knows the engine, so a
 * sink cannot call back into it. Start with {@link dev.millrace.delivery.spi.BatchWriter}.
 */
package dev.millrace.delivery.spi;
