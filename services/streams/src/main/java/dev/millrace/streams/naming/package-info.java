/**
 * The ARNs of streams and consumers, the signed tokens that clients pass back, and the errors that several operations
 * share.
 */
package dev.millrace.streams.naming;
