package dev.millrace.acceptance.destinations;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import java.nio.file.Path;

/** A copy of a running server's data directory at one instant. */
public record DataBackup(Server server, Path copy) {
    public static DataBackup of(Server server) {
        Path copy = Repository.newScratchDirectory().resolve("backup");
        server.program().signal("STOP");
        try {
            Program.run("cp", "-a", server.data().toString(), copy.toString()).successfulOutput();
        } finally {
            server.program().signal("CONT");
        }
        return new DataBackup(server, copy);
    }

    /** Kills the server, and starts another on the copy, in the place of its data. */
    public Server restore(Launch launch) {
        server.close();
        Program.run("rm", "-r", server.data().toString()).successfulOutput();
        Program.run("mv", copy.toString(), server.data().toString()).successfulOutput();
        return launch.start();
    }
}
