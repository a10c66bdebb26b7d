/**
 * Firehose's processors, in the order in which they run: decompression, de-aggregation, the Lambda transform, and the
 * extraction of partition keys. Their output goes to the delivery's spool.
 */
package dev.millrace.firehose.processing;
