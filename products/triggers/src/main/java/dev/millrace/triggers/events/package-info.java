/**
 * The JSON that concerns a function: the event that it gets, the reply that lists failed records, and the filter
 * patterns that choose its records.
 */
package dev.millrace.triggers.events;
