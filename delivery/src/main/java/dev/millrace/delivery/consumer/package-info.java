/**
 * The at-least-once loop: it hands each shard's records to a handler in order, and stores its offsets afterwards. Start at
 * {@link dev.millrace.delivery.consumer.ConsumerLoop}. A product supplies a source, a policy and a handler.
 */
package dev.millrace.delivery.consumer;
