/**
 * Channels, which deliver a Kinesis stream to objects or to a table. {@link dev.millrace.channels.ChannelService} serves
 * the API, and {@link dev.millrace.channels.ChannelJob} does the background work.
 */
package dev.millrace.channels;
