/**
 * One package for each type of destination, with its settings and its protocol. They implement the interfaces in
 * {@code dev.millrace.firehose.destination}.
 */
package dev.millrace.firehose.destinations;
