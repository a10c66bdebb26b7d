package dev.millrace.acceptance.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
@Tag("embedded")
class LauncherTest {
    @TempDir
    private Path directory;

    @Test
    void aFreshCloneBuildsOnceAndBecomesAServer() {
        assumeTrue(Files.exists(Repository.ROOT.resolve(".git")), "this is not a git checkout");
        Path clone = directory.resolve("a fresh clone");
        Program.run("git", "clone", "--quiet", Repository.ROOT.toString(), clone.toString())
                .successfulOutput();

        TestStream stream;
        try (Server first = serve(clone)) {
            stream = TestStream.create(first.kinesis(), 1);
            stream.put("hello");

            assertThat(first.log()).contains("building");
            assertThat(first.program().handle().info().command())
                    .get()
                    .asString()
                    .endsWith("/java");
            assertThat(first.program().terminate().status()).isZero();
        }

        try (Server second = serve(clone)) {
            assertThat(second.log()).doesNotContain("building");
            assertThat(stream.via(second.kinesis()).readTexts()).containsExactly("hello");
        }
    }

    private Server serve(Path clone) {
        Path data = directory.resolve("data");
        List<String> command =
                List.of(clone.resolve("millrace").toString(), "serve", "--port", "0", "--data", data.toString());
        return new Server(new Program(command, Map.of("JAVA_HOME", System.getProperty("java.home"))), data);
    }
}
