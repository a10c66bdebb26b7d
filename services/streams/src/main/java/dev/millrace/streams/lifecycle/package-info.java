/**
 * The operations that create and delete a stream or change its settings, and the job that trims expired records.
 */
package dev.millrace.streams.lifecycle;
