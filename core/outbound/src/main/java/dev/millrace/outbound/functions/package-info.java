/** Invokes Lambda functions, on AWS or on an emulator, for Firehose's transforms and for triggers. */
package dev.millrace.outbound.functions;
