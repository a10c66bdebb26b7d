package dev.millrace.server;

import dev.millrace.streams.KinesisSettings;
import dev.millrace.wire.tls.TlsFiles;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How to run a server.
 *
 * @param tls the operator's certificate, or null for a self-signed one in the data directory
 */
public record ServerSettings(
        InetSocketAddress address,
        Path data,
        boolean testControls,
        @Nullable TlsFiles tls,
        boolean requireTls,
        KinesisSettings kinesis,
        DeliverySettings delivery) {}
