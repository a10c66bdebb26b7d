package dev.millrace.acceptance.clients;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.Tools;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** OpenTofu in a scratch directory, with the example's script and provider settings. The provider comes from a mirror on disk. */
final class Tofu {
    // The provider pauses for 10 s after each change to a stream, and one update makes several.
    private static final Duration COMMAND_LIMIT = Duration.ofMinutes(5);

    private final Path executable = Tools.require("opentofu", "bin/tofu");
    private final Path directory = Repository.newScratchDirectory();
    private final Map<String, String> environment;

    /** The files are named from the repository's root. */
    Tofu(Server server, String... files) throws IOException {
        for (String file : Stream.concat(
                        Stream.of("examples/terraform/run", "examples/terraform/provider.tf"), Stream.of(files))
                .toList()) {
            Path source = Repository.ROOT.resolve(file);
            Files.copy(source, directory.resolve(source.getFileName()), StandardCopyOption.COPY_ATTRIBUTES);
        }
        Path settings =
                Files.writeString(directory.resolve("tofurc"), """
                provider_installation {
                  filesystem_mirror { path = "%s" }
                }
                """.formatted(Tools.require("opentofu", "mirror")));
        String endpoint = server.endpoint().toString();
        environment = Map.ofEntries(
                Map.entry("PATH", executable.getParent() + File.pathSeparator + System.getenv("PATH")),
                Map.entry("HOME", directory.toString()),
                Map.entry("TF_CLI_CONFIG_FILE", settings.toString()),
                Map.entry("TF_CLI_ARGS", "-no-color"),
                Map.entry("TF_VAR_endpoint", endpoint),
                // As provider.tf does for the provider, these keep any call of OpenTofu's own on this machine.
                Map.entry("HTTP_PROXY", endpoint),
                Map.entry("HTTPS_PROXY", endpoint));
    }

    /** Applies with these lines of a variables file, checks that nothing is left to plan, and returns what applying printed. */
    String apply(String variables) throws IOException {
        Files.writeString(directory.resolve("terraform.tfvars"), variables);
        String output = run(directory.resolve("run").toString(), "apply", "-auto-approve");
        assertThat(run(executable.toString(), "-chdir=" + directory, "plan", "-detailed-exitcode"))
                .contains("No changes.");
        return output;
    }

    String destroy() {
        return run(directory.resolve("run").toString(), "destroy", "-auto-approve");
    }

    private String run(String... command) {
        try (Program program = new Program(List.of(command), environment)) {
            try {
                eventually().atMost(COMMAND_LIMIT).until(() -> !program.handle().isAlive());
            } finally {
                // A provider would outlive a command that is killed.
                program.handle().descendants().forEach(ProcessHandle::destroyForcibly);
            }
            return program.awaitExit().successfulOutput();
        }
    }
}
