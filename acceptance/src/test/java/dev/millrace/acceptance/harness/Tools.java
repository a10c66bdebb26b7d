package dev.millrace.acceptance.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** The programs that {@code scripts/test} installs. */
public final class Tools {
    private Tools() {}

    /** Returns a file of a tool, or skips the test if the tool is absent. */
    public static Path require(String tool, String file) {
        Path directory = Repository.ROOT.resolve(".tools").resolve(tool);
        assumeTrue(Files.exists(directory.resolve(".installed")), tool + " is not installed");
        return directory.resolve(file);
    }
}
