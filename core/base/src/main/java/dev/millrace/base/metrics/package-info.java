/**
 * Plain counters and sliding windows that services update on the data path. A scrape collects them through
 * {@code Readings}, so no service depends on a metrics library.
 */
package dev.millrace.base.metrics;
