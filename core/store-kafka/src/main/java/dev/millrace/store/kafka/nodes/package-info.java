/**
 * The nodes of a cluster, which know each other only through Kafka: their leases, the assignment of jobs, and their
 * broadcasts and queries.
 */
package dev.millrace.store.kafka.nodes;
