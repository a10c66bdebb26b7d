/**
 * Finds tables and commits their metadata: in the embedded catalog, which keeps its pointers in State, or through a client of
 * an external REST catalog. {@code Catalogs} is the entry point.
 */
package dev.millrace.iceberg.catalog;
