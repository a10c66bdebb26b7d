package dev.millrace.server;

import dev.millrace.store.kafka.client.KafkaSettings;
import dev.millrace.streams.KinesisSettings;
import dev.millrace.wire.tls.TlsFiles;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How to run a server.
 *
 * @param kafka null for the embedded store
 * @param tls the operator's certificate, or null for a self-signed one in the data directory
 */
public record ServerSettings(
        InetSocketAddress address,
        Path data,
        @Nullable KafkaSettings kafka,
        boolean testControls,
        @Nullable TlsFiles tls,
        boolean requireTls,
        KinesisSettings kinesis,
        DeliverySettings delivery) {}
