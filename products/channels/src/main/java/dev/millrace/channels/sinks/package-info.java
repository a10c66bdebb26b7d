/** How a channel's settings configure the shared object sink or table sink, and its dead-letter queue. */
package dev.millrace.channels.sinks;
