/**
 * Fault injection for users' tests. Rules make calls of Kinesis and Firehose fail, throttle, wait or lose their
 * replies.
 */
package dev.millrace.streams.faults;
