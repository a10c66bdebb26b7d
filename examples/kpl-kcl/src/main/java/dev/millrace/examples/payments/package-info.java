/**
 * An example application that writes payments with the KPL and books them with the KCL. {@code Main} runs both
 * against a Millrace server.
 */
package dev.millrace.examples.payments;
