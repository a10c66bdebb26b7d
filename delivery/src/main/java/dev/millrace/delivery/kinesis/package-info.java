/**
 * Adapts Kinesis for deliveries: a stream as a source, its shared read limit, sequence numbers and KPL aggregates. Start at
 * {@link dev.millrace.delivery.kinesis.StreamLogSource}.
 */
package dev.millrace.delivery.kinesis;
