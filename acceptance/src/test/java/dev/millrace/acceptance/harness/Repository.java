package dev.millrace.acceptance.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The checkout under test. Maven runs tests in their module's directory. */
public final class Repository {
    public static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

    private Repository() {}

    /** Makes a directory that outlives the run, so that a failure can be looked into. */
    public static Path newScratchDirectory() {
        try {
            return Files.createTempDirectory(Files.createDirectories(ROOT.resolve("acceptance/target/scratch")), "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
