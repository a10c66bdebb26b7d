/**
 * The benchmarks of {@code bench/compare} and {@code bench/cluster}, which run the same loads against Millrace, Kafka
 * and kinesalite. Each system is a {@code Contender}.
 */
package dev.millrace.bench.compare;
