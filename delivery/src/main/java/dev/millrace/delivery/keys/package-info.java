/**
 * The templates from which object keys are made. Channels and Firehose both write placeholders as {@code !{...}}. Each
 * product decides which placeholders exist, and words its own errors.
 */
package dev.millrace.delivery.keys;
