/**
 * What all of Firehose's destinations share. A new one implements {@link dev.millrace.firehose.destination.DestinationType}, and
 * {@link dev.millrace.firehose.destination.RequestDestination} if it takes requests.
 */
package dev.millrace.firehose.destination;
