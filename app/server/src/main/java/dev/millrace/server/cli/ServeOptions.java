package dev.millrace.server.cli;

import dev.millrace.cli.options.OptionValues;
import dev.millrace.cli.options.RatesFile;
import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.outbound.endpoints.RemoteSettings;
import dev.millrace.outbound.functions.FunctionSettings;
import dev.millrace.prices.Rates;
import dev.millrace.server.DeliverySettings;
import dev.millrace.server.SecuritySettings;
import dev.millrace.server.ServerSettings;
import dev.millrace.server.declared.Declaration;
import dev.millrace.store.kafka.client.KafkaSettings;
import dev.millrace.streams.KinesisSettings;
import dev.millrace.wire.tls.TlsFiles;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve}. Each is a flag, a variable and a key in the configuration file. */
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class ServeOptions {

    @Option(
            names = "--host",
            paramLabel = "ADDRESS",
            defaultValue = "127.0.0.1",
            description = "Address to listen on (default: 127.0.0.1).")
    private String host;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            defaultValue = "4567",
            description = "Port for HTTP/1.1, HTTP/2 and TLS; 0 picks a free one (default: 4567).")
    private int port;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            defaultValue = "millrace-data",
            description = "Data directory (default: ./millrace-data).")
    private Path data;

    @Option(names = Defaults.CONFIG_FLAG, paramLabel = "FILE", description = "YAML file of settings.")
    @SuppressWarnings("UnusedVariable") // Defaults reads it.
    private @Nullable Path config;

    @Option(names = "--test-controls", description = "Enable the routes that move the clock and inject faults.")
    private boolean testControls;

    @Option(
            names = "--tls-cert",
            paramLabel = "FILE",
            description = "PEM certificate chain (default: self-signed, in DIR/tls).")
    private @Nullable Path tlsCert;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "PEM private key of that certificate.")
    private @Nullable Path tlsKey;

    @Option(names = "--require-tls", description = "Refuse plain HTTP.")
    private boolean requireTls;

    @Option(
            names = "--insecure",
            description = "Allow an address other than loopback, although there are no credentials.")
    private boolean insecure;

    @Option(names = RatesFile.FLAG, paramLabel = "FILE", description = RatesFile.HELP)
    private @Nullable Path rates;

    @Mixin
    private LogOptions log;

    @Mixin
    private SecurityOptions security;

    @Mixin
    private ClusterOptions cluster;

    @Mixin
    private KinesisOptions kinesis;

    @Mixin
    private DeliveryOptions delivery;

    @Mixin
    private FirehoseOptions firehose;

    @Mixin
    private FunctionOptions functions;

    @Mixin
    private RemoteOptions remotes;

    /**
     * Checks the options together.
     *
     * @throws IllegalArgumentException with a line for each error
     */
    ServerSettings settings(Defaults defaults, ConfigFile file, List<String> helperJava) {
        log.apply();
        boolean hasCredentials = file.find(IdentityFile.CREDENTIALS).isPresent();
        Optional<InetSocketAddress> address = defaults.check(() -> address(hasCredentials));
        Optional<Optional<TlsFiles>> tls = defaults.check(this::tls);
        Optional<Optional<KafkaSettings>> kafka = defaults.check(() -> Optional.ofNullable(cluster.settings()));
        Optional<SecuritySettings> guarded = defaults.check(() -> security.settings(file, data, host));
        ServerSettings plain = ServerSettings.plain(new InetSocketAddress(0), data);
        // If a part is invalid, the parts that depend on it are checked against its defaults.
        KinesisSettings streams = defaults.check(kinesis::settings).orElse(plain.kinesis());
        FunctionSettings hosts = defaults.check(() -> functions.settings(file))
                .orElse(plain.delivery().functions());
        RemoteSettings endpoints =
                defaults.check(() -> remotes.settings(file, hasCredentials)).orElse(RemoteSettings.NONE);
        DeliverySettings deliveries =
                defaults.check(() -> delivery.settings(hosts, endpoints)).orElse(plain.delivery());
        Optional<FirehoseSettings> firehoses = defaults.check(() -> firehose.settings(streams, deliveries));
        Optional<Rates> prices = defaults.check(() -> OptionValues.naming(RatesFile.FLAG, () -> RatesFile.read(rates)));
        List<Declaration> declarations = DeclarationFile.read(file);
        file.errors().throwIfAny();
        return new ServerSettings(
                address.orElseThrow(),
                data,
                kafka.orElseThrow().orElse(null),
                testControls,
                tls.orElseThrow().orElse(null),
                requireTls,
                guarded.orElseThrow(),
                streams,
                deliveries,
                firehoses.orElseThrow(),
                prices.orElseThrow(),
                declarations,
                helperJava);
    }

    private Optional<TlsFiles> tls() {
        if ((tlsCert == null) != (tlsKey == null)) {
            throw new IllegalArgumentException("--tls-cert and --tls-key must be given together");
        }
        return tlsCert != null && tlsKey != null ? Optional.of(new TlsFiles(tlsCert, tlsKey)) : Optional.empty();
    }

    private InetSocketAddress address(boolean hasCredentials) {
        if (port < 0 || port > 0xffff) {
            throw new IllegalArgumentException("--port must be from 0 to 65535, not " + port);
        }
        InetSocketAddress address = new InetSocketAddress(host, port);
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("--host " + host + " is not a known host or address");
        }
        if (!address.getAddress().isLoopbackAddress() && !insecure && !hasCredentials) {
            throw new IllegalArgumentException(
                    "--host " + host
                            + " would let anyone who can reach it read and write every stream; configure credentials, or add --insecure to allow that");
        }
        return address;
    }
}
