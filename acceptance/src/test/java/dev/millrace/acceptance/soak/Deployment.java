package dev.millrace.acceptance.soak;

import static dev.millrace.acceptance.harness.Await.eventually;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Seaweed;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.SmallDisk;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TcpProxy;
import dev.millrace.acceptance.harness.TrustedCertificate;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.TrustManager;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * The servers under soak, and all that they depend on: one node with its data on a small disk, or two nodes whose broker
 * has that disk. Buckets are on SeaweedFS, and they and the functions are behind proxies.
 */
final class Deployment implements AutoCloseable {
    /** A trigger reads with the role that has its function's name. */
    static final String TRIGGERED_FUNCTION = "triggered";

    private static final int DISK_MEBIBYTES = 1024;

    private final SmallDisk disk = new SmallDisk(DISK_MEBIBYTES);
    private final Seaweed seaweed = new Seaweed();
    private final S3Client s3 = Server.s3At(seaweed.endpoint());
    private final TcpProxy buckets = new TcpProxy(seaweed.endpoint().getPort());
    private final TcpProxy functions =
            new TcpProxy(URI.create(StubServer.address()).getPort());
    private final Path keyring = Repository.newScratchDirectory().resolve("keyring.json");
    private final List<Node> nodes = new ArrayList<>();
    private Kafka kafka;

    Deployment(boolean onKafka) throws IOException {
        Cli.offline("keys", "--keyring", keyring, "create", "soak").successfulOutput();
        if (onKafka) {
            // By default a broker frees what was trimmed only after up to six minutes.
            kafka = new Kafka(disk, "log.retention.check.interval.ms=2000", "log.segment.delete.delay.ms=1000");
            kafka.awaitAllBrokers();
            for (int node = 0; node < 2; node++) {
                nodes.add(new Node(launch(Repository.newScratchDirectory()).with("--kafka", kafka.bootstrap())));
            }
            hastenOwnTopics();
        } else {
            nodes.add(new Node(launch(data()).through(disk.entrance())));
        }
    }

    /** Their segments roll, and their messages expire, after ten minutes of the broker's time, which no jump moves. */
    private void hastenOwnTopics() {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrap()))) {
            admin.incrementalAlterConfigs(Map.of(
                            topic("state"), List.of(hasten("segment.ms")),
                            topic("snapshots"), List.of(hasten("segment.ms")),
                            topic("messages"), List.of(hasten("segment.ms"), hasten("retention.ms"))))
                    .all()
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        }
    }

    private static ConfigResource topic(String name) {
        return new ConfigResource(ConfigResource.Type.TOPIC, "millrace." + name);
    }

    private static AlterConfigOp hasten(String setting) {
        return new AlterConfigOp(new ConfigEntry(setting, "20000"), AlterConfigOp.OpType.SET);
    }

    private Launch launch(Path data) {
        Launch launch = new Users()
                .role(TRIGGERED_FUNCTION, Users.EVERYTHING)
                .launch(data)
                .with("--limits", "aws")
                .with("--keyring", keyring)
                .with("--max-buffer-seconds", 5)
                .with("--s3-endpoint", "http://127.0.0.1:" + buckets.port())
                .with("--lambda-endpoint", "http://127.0.0.1:" + functions.port());
        Footprint.JVM_OPTIONS.forEach(launch::withJvmOption);
        return launch;
    }

    private Path data() {
        return disk.root().resolve("data");
    }

    List<Node> nodes() {
        return nodes;
    }

    Lakehouse house() {
        return new Lakehouse(nodes.get(0).clients(), s3);
    }

    TcpProxy buckets() {
        return buckets;
    }

    TcpProxy functions() {
        return functions;
    }

    /** Returns for each node a client over plain HTTP and one over TLS. None of them retries. */
    List<KinesisClient> clients() {
        return nodes.stream()
                .map(Node::clients)
                .flatMap(server -> Stream.of(server.kinesisWithoutRetries(), overTls(server)))
                .toList();
    }

    private KinesisClient overTls(Server server) {
        TrustManager[] trust = TrustedCertificate.managers(disk.fromOutside(server.selfSignedCertificate()));
        return server.kinesis(builder -> builder.endpointOverride(server.tlsEndpoint())
                .httpClientBuilder(Apache5HttpClient.builder().tlsTrustManagersProvider(() -> trust))
                .overrideConfiguration(settings -> settings.retryStrategy(AwsRetryStrategy.doNotRetry())));
    }

    void fillDisk() throws IOException {
        disk.fill();
    }

    void freeDisk() throws IOException {
        disk.free();
        if (kafka != null) {
            // A broker ends itself at a full disk.
            kafka.broker(0).close();
            kafka.start(0);
        }
    }

    /** A node of a cluster refuses to start without Kafka. */
    boolean startsOnAFullDisk() {
        return kafka == null;
    }

    long bytesOfRecords() {
        return bytesIn(kafka == null ? "/data/logs/" : "/millrace\\.log\\.[^/]*/\\d+\\.log$");
    }

    long bytesOfState() {
        return bytesIn(kafka == null ? "/data/state/" : "/millrace\\.(state|snapshots|messages)-0/\\d+\\.log$");
    }

    private long bytesIn(String paths) {
        Predicate<String> wanted = Pattern.compile(paths).asPredicate();
        // A directory may be deleted during the walk.
        return eventually()
                .ignoreException(UncheckedIOException.class)
                .until(
                        () -> {
                            try (Stream<Path> files = Files.walk(disk.fromOutside(disk.root()))) {
                                return files.filter(file -> wanted.test(file.toString()))
                                        .mapToLong(file -> file.toFile().length())
                                        .sum();
                            }
                        },
                        bytes -> true);
    }

    /** Stops the nodes, and has {@code millrace check} read the data directory, if there is one. */
    void assertStopsCleanly() {
        nodes.forEach(node -> node.process().terminate().successfulOutput());
        if (kafka == null) {
            List<String> check = new ArrayList<>(disk.entrance());
            check.addAll(List.of(Program.ofJdk("java"), "-jar", Launch.JAR.toString(), "check", data().toString()));
            new Program(check, Map.of()).awaitExit().successfulOutput();
        }
    }

    @Override
    public void close() throws IOException {
        nodes.forEach(Node::close);
        if (kafka != null) {
            kafka.close();
        }
        functions.close();
        buckets.close();
        s3.close();
        seaweed.close();
        disk.close();
    }
}
