/**
 * The sources of a Firehose stream: Direct PUT, a Kinesis stream or a Kafka topic. Start at
 * {@link dev.millrace.firehose.sources.SourceType}.
 */
package dev.millrace.firehose.sources;
