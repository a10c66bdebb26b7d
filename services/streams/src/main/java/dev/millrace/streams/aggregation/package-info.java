/**
 * Reads the KPL's format, which packs many user records into one Kinesis record.
 */
package dev.millrace.streams.aggregation;
