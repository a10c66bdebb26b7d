/**
 * Runs each delivery's job in steps on shared threads, on the one node that owns it, and backs off while it fails. Start at
 * {@link dev.millrace.delivery.scheduling.Job}.
 */
package dev.millrace.delivery.scheduling;
