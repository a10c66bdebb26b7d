package dev.millrace.acceptance.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs the servers that refuse to run as root. */
public final class Unprivileged {
    /** Starts a command of root's. */
    public static final List<String> AS_NOBODY = List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");

    private Unprivileged() {}

    /** As {@link Tools#require}, and skips the test too if the checkout is closed to the user that the server runs as. */
    public static Path require(String tool, String file) {
        return requireReadable(Tools.require(tool, file));
    }

    public static Path requireReadable(Path path) {
        assumeTrue(
                start(Path.of("/"), Map.of(), "test", "-r", path).awaitExit().status() == 0,
                "only root can read " + path);
        return path;
    }

    public static Path newDirectory() throws IOException {
        return Files.setPosixFilePermissions(
                Repository.newScratchDirectory(), PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    public static Program start(Path directory, Map<String, String> variables, Object... command) {
        Stream<String> asNobody = System.getProperty("user.name").equals("root") ? AS_NOBODY.stream() : Stream.empty();
        return new Program(
                Stream.of(
                                Stream.of("sh", "-c", "cd \"$0\" && exec \"$@\"", directory.toString()),
                                asNobody,
                                Stream.of(command).map(String::valueOf))
                        .flatMap(words -> words)
                        .toList(),
                variables);
    }
}
