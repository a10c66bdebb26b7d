/** The HTTP endpoint destination, which speaks version 1.0 of Firehose's request and response protocol. */
package dev.millrace.firehose.destinations.http;
