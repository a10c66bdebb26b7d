/**
 * All that deliveries know of Kinesis, so that the engine knows none of it: a stream as a source, its shared read limit,
 * sequence numbers and KPL aggregates. Start at {@link dev.millrace.delivery.kinesis.StreamLogSource}.
 */
package dev.millrace.delivery.kinesis;
