/** The counters of deliveries. They are kept in memory on each node, and feed the metrics, the status and the console. */
package dev.millrace.delivery.activity;
