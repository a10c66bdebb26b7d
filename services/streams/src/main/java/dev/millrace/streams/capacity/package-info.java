/**
 * Changes a stream's number of shards: resharding on request, the capacity modes, and the {@code Autoscaler} of
 * on-demand streams.
 */
package dev.millrace.streams.capacity;
