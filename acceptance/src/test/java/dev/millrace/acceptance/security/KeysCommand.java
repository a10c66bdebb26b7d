package dev.millrace.acceptance.security;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** {@code millrace keys} on one keyring. */
record KeysCommand(Path keyring) {
    Program.Outcome run(String... words) {
        List<String> line = new ArrayList<>(List.of(
                Program.ofJdk("java"),
                "-XX:TieredStopAtLevel=1",
                "-jar",
                Launch.JAR.toString(),
                "keys",
                "--keyring",
                keyring.toString()));
        line.addAll(List.of(words));
        return Program.run(line.toArray(String[]::new));
    }

    String output(String... words) {
        return run(words).successfulOutput().strip();
    }

    /** Returns once the server has taken up the change. */
    void change(Server server, String... words) {
        server.awaitReloadOf("keyring", () -> output(words));
    }
}
