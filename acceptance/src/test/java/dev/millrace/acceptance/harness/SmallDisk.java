package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;

/** A tmpfs in a mount namespace of its own. It needs no rights, outlives the programs that use it, and vanishes when closed. */
public final class SmallDisk implements AutoCloseable {
    private final Path root = Repository.newScratchDirectory();
    private final Program holder;

    public SmallDisk(int mebibytes) {
        holder = new Program(
                List.of(
                        "env",
                        "unshare",
                        "--mount",
                        "--map-root-user",
                        "sh",
                        "-c",
                        "mount -t tmpfs -o size=\"$1\"m tmpfs \"$0\" && echo mounted && exec sleep infinity",
                        root.toString(),
                        Integer.toString(mebibytes)),
                Map.of());
        eventually().until(() -> !holder.output().isEmpty() || !holder.handle().isAlive());
        assumeTrue(holder.handle().isAlive(), "unshare cannot mount a private tmpfs here");
    }

    /** Returns where the disk is for a program that was started through {@link #entrance}. */
    public Path root() {
        return root;
    }

    /** Returns a command that replaces itself with its arguments, which then see the disk. */
    public List<String> entrance() {
        return List.of(
                "nsenter",
                "--target",
                Long.toString(holder.handle().pid()),
                "--user",
                "--mount",
                "--preserve-credentials");
    }

    /** Returns how this process reaches a path on the disk. */
    public Path fromOutside(Path path) {
        return Path.of("/proc/" + holder.handle().pid() + "/root" + path);
    }

    /** Takes all the space that is free now. */
    public void fill() throws IOException {
        byte[] block = new byte[1 << 20];
        try (OutputStream out =
                Files.newOutputStream(ballast(), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            assertThatIOException()
                    .isThrownBy(() -> {
                        while (true) {
                            out.write(block);
                        }
                    })
                    .withMessageContaining("No space left");
        }
    }

    /** Gives back all that was taken. */
    public void free() throws IOException {
        Files.delete(ballast());
    }

    private Path ballast() {
        return fromOutside(root.resolve("ballast"));
    }

    @Override
    public void close() {
        holder.close();
    }
}
