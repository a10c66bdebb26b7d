package dev.millrace.server;

import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.outbound.endpoints.RemoteSettings;
import dev.millrace.outbound.functions.FunctionSettings;
import dev.millrace.prices.Rates;
import dev.millrace.server.declared.Declaration;
import dev.millrace.store.kafka.client.KafkaSettings;
import dev.millrace.streams.KinesisSettings;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.limits.Limits;
import dev.millrace.wire.tls.TlsFiles;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to run a server.
 *
 * @param kafka null for the embedded store
 * @param tls the operator's certificate, or null for a self-signed one in the data directory
 * @param helperJava the arguments after which {@code java} can run a class of the server, in a process of its own
 */
public record ServerSettings(
        InetSocketAddress address,
        Path data,
        @Nullable KafkaSettings kafka,
        boolean testControls,
        @Nullable TlsFiles tls,
        boolean requireTls,
        SecuritySettings security,
        KinesisSettings kinesis,
        DeliverySettings delivery,
        FirehoseSettings firehose,
        Rates rates,
        List<Declaration> declarations,
        List<String> helperJava) {
    /** Returns the default settings. */
    public static ServerSettings plain(InetSocketAddress address, Path data) {
        return new ServerSettings(
                address,
                data,
                null,
                false,
                null,
                false,
                SecuritySettings.OPEN,
                new KinesisSettings(Limits.AWS, TransitionTime.NONE, Duration.ZERO),
                new DeliverySettings(
                        null,
                        null,
                        DeliverySettings.NO_CAP,
                        new FunctionSettings(Map.of(), null),
                        RemoteSettings.NONE,
                        false),
                new FirehoseSettings(
                        Limits.AWS,
                        TransitionTime.NONE,
                        DeliverySettings.NO_CAP,
                        FirehoseSettings.DEFAULT_ACTIVE_PARTITIONS,
                        false),
                Rates.BUILT_IN,
                List.of(),
                sameClassPath());
    }

    public static List<String> sameClassPath() {
        return List.of("-cp", System.getProperty("java.class.path"));
    }
}
