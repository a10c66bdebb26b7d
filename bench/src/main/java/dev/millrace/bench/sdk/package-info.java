/**
 * The driver that makes its calls through the synchronous AWS SDK for Java, as an application would.
 */
package dev.millrace.bench.sdk;
