/**
 * Dispatches and authorizes the server's own HTTP routes under {@code /_millrace/}. A {@code Viewer} sees through them
 * only what the AWS APIs would show the same caller.
 */
package dev.millrace.console.routing;
