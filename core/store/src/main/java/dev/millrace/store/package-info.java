/**
 * The storage contracts. Everything durable goes through {@code Logs} for records and {@code State} for small values,
 * and {@code Cluster} says which node runs a job. Services see only this package, so they run unchanged on one node or
 * on Kafka.
 */
package dev.millrace.store;
