/**
 * The benchmarks of {@code bench/capacity}: start-up time, many shards and streams, small records, secured writes, and
 * a large volume under a small heap.
 */
package dev.millrace.bench.capacity;
