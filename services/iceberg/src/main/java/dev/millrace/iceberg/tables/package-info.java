/**
 * Appends batches to tables exactly once, and cleans up after failed attempts. {@code DeliveryTable} begins a {@code TableAppend},
 * whose commit is a compare-and-set on a marker in the table's properties.
 */
package dev.millrace.iceberg.tables;
