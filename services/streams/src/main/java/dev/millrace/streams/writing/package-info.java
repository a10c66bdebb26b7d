/**
 * The write path. {@code Puts} decodes and validates PutRecord and PutRecords, and {@code Appender} chooses each
 * record's shard and appends it to the log.
 */
package dev.millrace.streams.writing;
