/**
 * Lambda triggers (event source mappings), which call a function with a stream's records.
 * {@link dev.millrace.triggers.TriggerService} routes the API and lists the jobs.
 */
package dev.millrace.triggers;
