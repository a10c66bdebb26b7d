/**
 * Serves the embedded catalog over Iceberg's REST protocol, for engines such as Spark and PyIceberg. This package checks
 * permissions and maps errors, and Iceberg's own handlers do the rest.
 */
package dev.millrace.iceberg.rest;
