/**
 * The store of a cluster, which keeps everything in Kafka. {@code KafkaStore} wires together the logs, the state and
 * the membership of the subpackages.
 */
package dev.millrace.store.kafka;
