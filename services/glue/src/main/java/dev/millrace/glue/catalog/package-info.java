/**
 * The Glue Data Catalog: databases, tables and table versions in State. Firehose reads a table's columns from it to convert
 * records to Parquet or ORC.
 */
package dev.millrace.glue.catalog;
