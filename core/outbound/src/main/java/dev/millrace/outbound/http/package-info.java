/**
 * The HTTP client for every call to a function, a destination, Secrets Manager or KMS. It refuses link-local addresses,
 * and bounds each call's time and the size of its reply.
 */
package dev.millrace.outbound.http;
