/**
 * Writes the rows of one attempt to Parquet files, by partition and in bounded memory. {@code PartitionedWriter} is the entry
 * point. It lists the files in a manifest, and commits nothing.
 */
package dev.millrace.iceberg.write;
