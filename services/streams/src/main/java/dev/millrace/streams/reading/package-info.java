/**
 * The read path. {@code ShardReader} encodes pages of records straight from the log, for both GetRecords and fan-out.
 */
package dev.millrace.streams.reading;
