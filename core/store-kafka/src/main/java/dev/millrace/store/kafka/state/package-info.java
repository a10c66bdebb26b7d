/**
 * The state as one Kafka partition of proposed transactions, which every node replays with the same result. Snapshots
 * keep the partition short.
 */
package dev.millrace.store.kafka.state;
