/**
 * The Kinesis client behind {@code put}, {@code tail} and {@code status}. It reaches a server only over HTTP, so it
 * works against AWS too. {@code Connection} holds the retries and the error messages.
 */
package dev.millrace.cli.client;
