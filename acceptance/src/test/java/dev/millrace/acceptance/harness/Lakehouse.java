package dev.millrace.acceptance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.S3Object;

/** A server, and a client of the place where its buckets are. */
public record Lakehouse(Server server, S3Client s3) {
    /** Tests share this bucket, and each has its own prefixes. */
    public static final String BUCKET = "deliveries";

    public enum Kind {
        LOCAL_BUCKETS,
        SEAWEEDFS;

        /** Returns one that tests share. */
        public Lakehouse get() {
            if (this == SEAWEEDFS) {
                Tools.require("seaweedfs", "bin/weed");
                return OnSeaweed.SHARED;
            }
            return local(Server.shared());
        }
    }

    private static final class OnSeaweed {
        static final Lakehouse SHARED = start();

        private static Lakehouse start() {
            Seaweed seaweed = new Seaweed();
            Runtime.getRuntime().addShutdownHook(new Thread(seaweed::close));
            return new Lakehouse(
                    Launch.on(Repository.newScratchDirectory())
                            .with("--s3-endpoint", seaweed.endpoint())
                            .start(),
                    Server.s3At(seaweed.endpoint()));
        }
    }

    /** The run on Kafka leaves out SeaweedFS, since what is delivered there does not depend on the store. */
    static List<Kind> kinds() {
        return Tools.ALLOWED && !Launch.ON_KAFKA ? List.of(Kind.values()) : List.of(Kind.LOCAL_BUCKETS);
    }

    public static Lakehouse local(Server server) {
        return new Lakehouse(server, server.s3());
    }

    public List<String> keys(String bucket, String prefix) {
        return s3.listObjectsV2Paginator(request -> request.bucket(bucket).prefix(prefix)).contents().stream()
                .map(S3Object::key)
                .toList();
    }

    public byte[] read(String key) {
        return s3.getObjectAsBytes(request -> request.bucket(BUCKET).key(key)).asByteArray();
    }

    public List<String> linesUnder(String prefix) {
        return keys(BUCKET, prefix).stream()
                .flatMap(key -> new String(read(key), UTF_8).lines())
                .toList();
    }
}
