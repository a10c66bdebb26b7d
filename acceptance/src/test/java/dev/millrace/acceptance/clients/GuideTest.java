package dev.millrace.acceptance.clients;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Tools;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the guide's commands as they stand, and holds each against what its comment says that it prints. */
@Tag("slow")
@Tag("embedded")
class GuideTest {
    @Test
    void everyExampleRunsAndPrintsWhatItSays(@TempDir Path data) throws IOException {
        String script = Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(Repository.ROOT.resolve("docs/guide.md")))
                .results()
                .map(block -> block.group(1))
                .collect(joining())
                .replaceAll("(?m)^((?:send |\\./).*?) +# ([^:\n]+).*$", "$1 | grep -F '$2'");
        String path = Tools.require("awscli", "bin") + File.pathSeparator + System.getenv("PATH");
        try (Server server =
                Launch.on(data).with("--limits", "aws").withFrozenClock().start()) {
            Program guide = new Program(
                    List.of("sh", "-ec", "cd \"$0\"\n" + script, Repository.ROOT.toString()),
                    Map.of("PATH", path, "AWS_ENDPOINT_URL", server.endpoint().toString()));

            assertThat(guide.awaitExit().successfulOutput()).startsWith("239\n0\n0\nCheapest: Provisioned");
        }
    }
}
