/**
 * Firehose's format conversion. {@code RowReader} parses JSON into the rows of a Hive table as the OpenX or Hive deserializer
 * does, and {@code RowWriter} writes them as Parquet or ORC.
 */
package dev.millrace.firehose.columnar;
