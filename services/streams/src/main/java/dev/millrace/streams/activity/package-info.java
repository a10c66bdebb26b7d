/**
 * Counts each stream's traffic in memory, for the metrics, the console and the cost estimate. Each node counts its own
 * calls, and reports add up all nodes.
 */
package dev.millrace.streams.activity;
