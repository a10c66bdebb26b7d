/**
 * The operations that describe and list streams and shards.
 */
package dev.millrace.streams.listing;
