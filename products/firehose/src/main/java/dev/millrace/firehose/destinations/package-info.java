/**
 * What all of Firehose's destinations share. Each has a subpackage with its settings and its protocol. It implements
 * {@link dev.millrace.firehose.destinations.DestinationType}, and
 * {@link dev.millrace.firehose.destinations.RequestDestination} if it takes requests.
 */
package dev.millrace.firehose.destinations;
