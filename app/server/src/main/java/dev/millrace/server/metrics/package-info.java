/**
 * Serves the Prometheus route. Each scrape collects the counters of the node, the streams and the deliveries into a new
 * registry.
 */
package dev.millrace.server.metrics;
