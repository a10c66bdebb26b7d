/** Streams the records of a batch from its source, with a few pages of read-ahead. No batch is ever held in memory. */
package dev.millrace.delivery.reader;
