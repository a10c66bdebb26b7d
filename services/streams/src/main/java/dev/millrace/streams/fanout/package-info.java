/**
 * Enhanced fan-out: the registry of consumers, and the subscriptions that push a shard's records to them over an event
 * stream.
 */
package dev.millrace.streams.fanout;
