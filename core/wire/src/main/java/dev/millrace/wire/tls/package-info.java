/**
 * Loads the server's certificate from PEM files, and creates a self-signed one if the operator has given none.
 */
package dev.millrace.wire.tls;
