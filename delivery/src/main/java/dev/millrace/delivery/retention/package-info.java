/** Tells the streams service which records the deliveries still need, so that it does not trim or delete them. */
package dev.millrace.delivery.retention;
