/**
 * Verifies the signatures of requests, and defines the {@code Guard} through which every protocol authenticates and
 * authorizes a call.
 */
package dev.millrace.wire.auth;
