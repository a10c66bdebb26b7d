/**
 * Creates Kafka's clients and topics with the settings that the store's guarantees need, and turns Kafka's failures
 * into the store's.
 */
package dev.millrace.store.kafka.client;
