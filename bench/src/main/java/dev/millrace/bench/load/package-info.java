/**
 * Workloads, their limits and their measurements. {@code ClosedLoop} keeps one call in flight on each connection of a
 * {@code Client}, whichever driver implements it.
 */
package dev.millrace.bench.load;
