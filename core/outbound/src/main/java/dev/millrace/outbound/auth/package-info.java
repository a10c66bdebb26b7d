/** Finds the server's own AWS credentials, and signs HTTP calls and MSK logins with them. */
package dev.millrace.outbound.auth;
