package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** A real PostgreSQL on loopback. Its user is "loader", with the password "password". */
public final class Postgres implements AutoCloseable {
    private final int port = Ports.free(1).get(0);
    private final Program program;

    public Postgres() throws IOException {
        Path programs = Unprivileged.require("postgresql", "bin");
        Path directory = Unprivileged.newDirectory();
        Files.writeString(directory.resolve("password"), "password");
        Unprivileged.start(
                        directory,
                        Map.of(),
                        programs.resolve("initdb"),
                        "--no-sync",
                        "--locale=C",
                        "--encoding=UTF8",
                        "--username=loader",
                        "--pwfile=password",
                        "--auth=scram-sha-256",
                        "data")
                .awaitExit()
                .successfulOutput();
        program = Unprivileged.start(
                directory,
                Map.of(),
                programs.resolve("postgres"),
                "-D",
                "data",
                "-h",
                "127.0.0.1",
                "-p",
                port,
                "-k",
                "",
                "-F");
        eventually().until(() -> log().contains("ready to accept connections"));
    }

    public int port() {
        return port;
    }

    public String log() {
        return program.errors();
    }

    /** Returns a line for each row. */
    public String sql(String statement) {
        return Program.run(
                        Tools.require("postgresql", "bin/psql").toString(),
                        "-XAt",
                        "--pset=null=null",
                        "-c",
                        statement,
                        "postgresql://loader:password@127.0.0.1:" + port + "/postgres")
                .successfulOutput();
    }

    @Override
    public void close() {
        program.signal("QUIT");
        program.awaitExit();
    }
}
