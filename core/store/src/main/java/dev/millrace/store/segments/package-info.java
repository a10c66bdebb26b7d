/**
 * Logs in local segment files, with group commit and crash recovery. Start at {@code SegmentLogs}. {@code LogWriter}
 * makes every change to a log's files, and {@code docs/storage-format.md} describes them.
 */
package dev.millrace.store.segments;
