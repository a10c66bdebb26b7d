/** Firehose's data path: PutRecord and PutRecordBatch, from decoding and rate limits to the append to the stream's log. */
package dev.millrace.firehose.ingest;
