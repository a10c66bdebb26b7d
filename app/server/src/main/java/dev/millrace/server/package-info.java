/**
 * Starts and stops a server. {@code Server} opens the store and the port, and {@code Services} is the one place where
 * all the services are wired together.
 */
package dev.millrace.server;
