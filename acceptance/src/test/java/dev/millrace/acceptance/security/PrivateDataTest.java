package dev.millrace.acceptance.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Unprivileged;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PrivateDataTest {
    private static final String PUBLIC = "|format|buckets.*|tls|tls/cert.pem|tls/lock|keyring.json.lock";

    @Test
    void recordsStateAndKeysArePrivateWhateverTheUmaskAndAreMadeSoAgainAtStart() throws IOException {
        Path data = Repository.newScratchDirectory().resolve("data");
        Launch launch = new Users().launch(data).through(List.of("sh", "-c", "umask 000 && exec \"$@\"", "sh"));
        try (Server server = launch.start()) {
            TestStream.create(server.kinesis(), 1).encrypt("alias/aws/kinesis").put("record");
            TestFirehose hose =
                    TestFirehose.toS3(Lakehouse.local(server), "").put("record").flush();
            server.selfSignedCertificate();

            assertThat(openToOthersIn(data))
                    .allMatch(name -> name.matches(PUBLIC))
                    .contains(
                            "",
                            "buckets",
                            "buckets/" + Lakehouse.BUCKET + "/"
                                    + hose.keys("data").get(0));
        }
        for (Path path : pathsIn(data)) {
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
        }

        try (Server server = launch.start()) {
            assertThat(openToOthersIn(data)).allMatch(name -> name.matches(PUBLIC));
            assertThat(server.filteredLog()).doesNotContain("is a copy", "private");
        }
    }

    @Test
    void aServerStartsInDirectoriesThatBelongToAnotherUser() throws IOException {
        assumeTrue(
                System.getProperty("user.name").equals("root") && !Launch.ON_KAFKA, "only root can act as two users");
        Unprivileged.requireReadable(Launch.JAR);
        Path data = Unprivileged.newDirectory();
        for (String name : List.of("logs", "state")) {
            Files.setPosixFilePermissions(
                    Files.createDirectory(data.resolve(name)), Files.getPosixFilePermissions(data));
        }

        try (Server server = Launch.on(data).through(Unprivileged.AS_NOBODY).start()) {
            TestStream stream = TestStream.create(server.kinesis(), 1);
            stream.put("record");

            assertThat(stream.readTexts()).containsExactly("record");
            assertThat(server.filteredLog()).contains("Cannot make all of " + data.resolve("logs") + " private");
            assertThat(openToOthersIn(data)).allMatch(name -> name.matches(PUBLIC + "|logs|state"));
        }
    }

    private static List<String> openToOthersIn(Path data) throws IOException {
        List<String> names = new ArrayList<>();
        for (Path path : pathsIn(data)) {
            if (!PosixFilePermissions.toString(Files.getPosixFilePermissions(path))
                    .endsWith("------")) {
                names.add(data.relativize(path).toString());
            }
        }
        return names;
    }

    /** The files of a certificate that is being made come and go. */
    private static List<Path> pathsIn(Path data) throws IOException {
        try (Stream<Path> paths = Files.walk(data)) {
            return paths.filter(path -> !path.toString().endsWith(".tmp")).toList();
        }
    }
}
