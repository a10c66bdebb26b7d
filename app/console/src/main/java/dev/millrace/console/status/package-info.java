/**
 * One view of channels, Firehose streams and triggers, for the console, the metrics and the flush route.
 * {@code DeliveryMonitor} lists them and reports their lag and last errors.
 */
package dev.millrace.console.status;
