package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;

/** SeaweedFS's S3 service on loopback. It checks signatures against the tests' dummy credentials. */
public final class Seaweed implements AutoCloseable {
    private final Path directory = Repository.newScratchDirectory();
    private final List<String> command = new ArrayList<>();
    private final int s3Port;
    private Program program;

    public Seaweed() {
        command.addAll(List.of(
                Tools.require("seaweedfs", "bin/weed").toString(),
                "server",
                "-s3",
                "-dir=" + directory,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.volumeSizeLimitMB=128",
                "-volume.max=200",
                "-volume.minFreeSpace=10MiB",
                "-s3.port.iceberg=0",
                "-s3.localSocket=s3.sock",
                "-filer.localSocket=filer.sock"));
        Iterator<Integer> ports = Ports.free(8).iterator();
        s3Port = ports.next();
        command.addAll(List.of("-s3.port=" + s3Port, "-s3.port.grpc=" + ports.next()));
        Stream.of("master", "volume", "filer")
                .forEach(part -> command.addAll(
                        List.of("-" + part + ".port=" + ports.next(), "-" + part + ".port.grpc=" + ports.next())));
        start();
    }

    public URI endpoint() {
        return URI.create("http://127.0.0.1:" + s3Port);
    }

    /** Starts it, also after {@link #close}, and returns once it stores objects. */
    public void start() {
        program = new Program(command, Map.of());
        try (S3Client s3 = Server.s3At(endpoint())) {
            eventually().ignoreExceptionsInstanceOf(SdkException.class).untilAsserted(() -> {
                if (s3.listBuckets().buckets().stream()
                        .noneMatch(bucket -> bucket.name().equals(Lakehouse.BUCKET))) {
                    s3.createBucket(request -> request.bucket(Lakehouse.BUCKET));
                }
                s3.putObject(request -> request.bucket(Lakehouse.BUCKET).key("ready"), RequestBody.fromString("yes"));
            });
        }
    }

    @Override
    public void close() {
        program.close();
    }
}
