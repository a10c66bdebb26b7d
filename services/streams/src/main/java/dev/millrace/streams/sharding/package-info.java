/**
 * Hash keys, shards and sequence numbers, as values without I/O. {@code ShardMap} holds a stream's shards, and
 * {@code Reshard} plans a change to them.
 */
package dev.millrace.streams.sharding;
