package dev.millrace.acceptance.process;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What people get: the archive, a clone, and the Maven artifact. Each runs outside the checkout. */
@Tag("embedded")
@Tag("integration")
class ReleaseTest {
    @TempDir
    Path directory;

    @Test
    void theArchiveIsWholeAndRunsTheDemoThroughALink() throws IOException {
        Path archive;
        try (Stream<Path> built = Files.list(Repository.ROOT.resolve("release/target"))) {
            archive = built.filter(file -> file.toString().endsWith(".tar.gz"))
                    .findAny()
                    .orElseThrow();
        }
        Path home = Files.createDirectory(directory.resolve("with space"));
        Program.run("tar", "-xzf", archive.toString(), "--strip-components=1", "-C", home.toString())
                .successfulOutput();

        assertThat(Files.size(archive)).isLessThan(150_000_000);
        for (String program : List.of("millrace-server.jar", "millrace-bench.jar")) {
            try (JarFile jar = new JarFile(home.resolve(program).toFile())) {
                assertThat(jar.getManifest()
                                .getMainAttributes()
                                .getValue("Class-Path")
                                .split(" "))
                        .allSatisfy(library -> assertThat(home.resolve(library)).exists());
            }
        }
        assertThat(home.resolve("licenses/THIRD-PARTY.txt"))
                .content()
                .contains("io.netty:netty-handler", "org.postgresql:postgresql");
        assertThat(home.resolve("licenses")).isDirectoryRecursivelyContaining("glob:**/kafka-clients*/NOTICE");
        assertRunsTheDemo(Files.createSymbolicLink(directory.resolve("millrace"), home.resolve("bin/millrace")));
        assertThat(directory.resolve("cache/millrace")).isDirectoryContaining("glob:**.jsa");
    }

    /** The clone holds what is committed. It leaves Millrace's artifacts in the local Maven repository, as the example does. */
    @Test
    @Tag("slow")
    void aCloneRunsTheDemoAndTheJunitExample() {
        Path clone = directory.resolve("clone");
        Program.run("git", "clone", "--quiet", "file://" + Repository.ROOT, clone.toString())
                .successfulOutput();

        assertRunsTheDemo(clone.resolve("millrace"));
        assertThat(Program.run(clone.resolve("examples/junit/run").toString()).successfulOutput())
                .contains("Tests run: 2, Failures: 0, Errors: 0");
        assertThat(clone.resolve("examples/junit/target/surefire-reports/TEST-com.example.ArchiveTest.xml"))
                .content()
                .contains("netty-handler-4.1.", "kinesis-2.36.")
                .doesNotContain("hadoop", "jackson-databind", "jspecify", "netty-handler-4.2.");
    }

    private void assertRunsTheDemo(Path command) {
        try (Program demo = new Program(
                List.of(command.toString(), "demo", "--port", "0"),
                Map.of("XDG_CACHE_HOME", directory.resolve("cache").toString()))) {
            eventually()
                    .until(() ->
                            demo.output().contains("Ctrl-C") || !demo.handle().isAlive());
            assertThat(demo.output()).as(demo.errors()).contains("The table has 497 rows");
            demo.terminate();
        }
    }
}
