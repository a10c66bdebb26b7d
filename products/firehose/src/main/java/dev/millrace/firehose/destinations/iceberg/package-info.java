/** The Iceberg destination, which routes each record to an existing table and inserts it there. */
package dev.millrace.firehose.destinations.iceberg;
