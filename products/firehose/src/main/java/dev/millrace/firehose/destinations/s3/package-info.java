/** The S3 destination, with dynamic partitioning and conversion to Parquet or ORC. It also writes source backups. */
package dev.millrace.firehose.destinations.s3;
