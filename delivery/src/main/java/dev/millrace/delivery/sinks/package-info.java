/**
 * The three sinks that channels and Firehose share: {@link dev.millrace.delivery.sinks.ObjectSink}, {@link
 * dev.millrace.delivery.sinks.TableSink} and {@link dev.millrace.delivery.sinks.RequestSink}. A product configures one for each task.
 */
package dev.millrace.delivery.sinks;
