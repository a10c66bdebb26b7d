/**
 * The tags and resource policies of streams and consumers, and their part in authorizing a call.
 */
package dev.millrace.streams.attributes;
