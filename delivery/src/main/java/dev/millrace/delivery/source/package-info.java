/**
 * What a delivery reads, whatever holds the records: a Kinesis stream, an internal log or a Kafka topic. Start at
 * {@link dev.millrace.delivery.source.Source}.
 */
package dev.millrace.delivery.source;
