/**
 * Kinesis Data Streams. {@code KinesisService} wires the subpackages together, and {@code KinesisRoutes} lists every
 * operation with its handler.
 */
package dev.millrace.streams;
