/**
 * The shared Jackson mapper, the parsing of records as JSON, and the parts of JSON Schema that both the Schema Registry
 * and tables need.
 */
package dev.millrace.base.json;
