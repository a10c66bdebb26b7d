/**
 * Logs as Kafka topics, with a partition for each open shard. {@code Layout} maps shards to partitions, and
 * {@code Fence} keeps a node with a stale layout from using a closed shard.
 */
package dev.millrace.store.kafka.logs;
