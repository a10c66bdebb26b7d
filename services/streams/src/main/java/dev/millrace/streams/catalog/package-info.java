/**
 * The stored descriptions of streams and consumers. {@code Catalog} reads and updates them, and {@code Transitions}
 * takes them through CREATING, UPDATING and DELETING.
 */
package dev.millrace.streams.catalog;
