/**
 * Creates and updates the streams, schemas and deliveries that the configuration file declares. {@code Reconciler} does
 * so at start-up, through the same operations that clients call.
 */
package dev.millrace.server.declared;
