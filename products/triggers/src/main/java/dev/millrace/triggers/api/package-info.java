/**
 * Lambda's operations on event source mappings. They validate requests and store mappings. The jobs in
 * {@code running} then act on what is stored.
 */
package dev.millrace.triggers.api;
