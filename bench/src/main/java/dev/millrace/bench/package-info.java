/**
 * The load generator behind {@code millrace bench}, which works against any Kinesis endpoint. {@code Generator} runs a
 * workload, and {@code Report} prints the result.
 */
package dev.millrace.bench;
