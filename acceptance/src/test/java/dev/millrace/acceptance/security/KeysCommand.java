package dev.millrace.acceptance.security;

import dev.millrace.acceptance.harness.Cli;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import java.nio.file.Path;
import java.util.stream.Stream;

/** {@code millrace keys} on one keyring. */
record KeysCommand(Path keyring) {
    Program.Outcome run(String... words) {
        return Cli.offline(Stream.concat(Stream.of("keys", "--keyring", keyring), Stream.of(words))
                .toArray());
    }

    String output(String... words) {
        return run(words).successfulOutput().strip();
    }

    /** Returns once the server has taken up the change. */
    void change(Server server, String... words) {
        server.awaitReloadOf("keyring", () -> output(words));
    }
}
