/**
 * AWS's JSON, query and REST protocols. A {@code Service} lists its operations once, and each protocol runs them
 * through an {@code OperationDispatcher}.
 */
package dev.millrace.wire.rpc;
