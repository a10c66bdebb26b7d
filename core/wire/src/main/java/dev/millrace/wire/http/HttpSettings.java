package dev.millrace.wire.http;

import java.net.InetSocketAddress;
import java.time.Duration;

/**
 * How a server listens.
 *
 * @param memoryBytes the bound on request bodies in flight, and again on unread replies
 * @param second the unit of all network time-outs, which tests shorten
 */
public record HttpSettings(
        InetSocketAddress address, boolean requireTls, Admission admission, long memoryBytes, Duration second) {}
