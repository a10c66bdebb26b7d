/**
 * The spool is an internal log for a processor's output. A function may answer differently each time, so its output is stored once
 * and committed together with the offsets of its input. Batches are then read from the spool.
 */
package dev.millrace.delivery.spool;
