/** Maps the ARNs and URLs in requests to the addresses and secrets that the operator has configured. */
package dev.millrace.outbound.endpoints;
