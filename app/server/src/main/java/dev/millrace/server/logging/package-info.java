/**
 * The server's SLF4J binding, which writes text or JSON to standard error. It keeps libraries' detailed messages out of
 * the log, because they may quote records or secrets.
 */
package dev.millrace.server.logging;
