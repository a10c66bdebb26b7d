/**
 * The scheduler's jobs for each Firehose stream: its main delivery, its source backup, and its changes of status.
 * {@code DeliveryPlanner} turns a stream's settings into what a delivery runs.
 */
package dev.millrace.firehose.running;
