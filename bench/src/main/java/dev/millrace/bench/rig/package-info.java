/**
 * Starts servers as processes in a {@code Sandbox}, and collects repeated measurements into Markdown tables. All the
 * benchmark scripts share it.
 */
package dev.millrace.bench.rig;
