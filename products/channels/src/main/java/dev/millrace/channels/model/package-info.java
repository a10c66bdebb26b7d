/** What is stored about channels. Start at {@link dev.millrace.channels.model.Channels}. */
package dev.millrace.channels.model;
