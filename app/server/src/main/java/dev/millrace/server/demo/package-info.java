/**
 * What {@code millrace demo} does with its server: it sends events through a stream into an Iceberg table, and shows
 * what arrived.
 */
package dev.millrace.server.demo;
