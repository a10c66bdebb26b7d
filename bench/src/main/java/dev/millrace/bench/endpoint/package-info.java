/**
 * The Kinesis endpoint under test, and the untimed control-plane calls that prepare a run and clean up after it.
 */
package dev.millrace.bench.endpoint;
