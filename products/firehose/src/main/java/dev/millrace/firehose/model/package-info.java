/**
 * The stored description of a Firehose stream. Its settings are stored as AWS's JSON, and read through typed records
 * that are parsed once for each version.
 */
package dev.millrace.firehose.model;
