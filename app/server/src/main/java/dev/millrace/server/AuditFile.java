package dev.millrace.server;

import dev.millrace.base.PrivateFiles;
import dev.millrace.base.Threads;
import dev.millrace.base.ThrottledLog;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;

/**
 * Appends the audit log's lines on its own thread. It reopens the file for each line, so the file can be rotated at any
 * time.
 */
final class AuditFile implements AutoCloseable {
    private static final int MAX_QUEUED_LINES = 10_000;

    private final ThrottledLog failures = new ThrottledLog(AuditFile.class);
    private final Path path;
    private final ExecutorService thread;

    AuditFile(Path path) throws IOException {
        this.path = path;
        write(new byte[0]);
        thread = Threads.pool("audit", 1, MAX_QUEUED_LINES);
    }

    /** Queues a line without blocking. A log that cannot be written does not stop the service. */
    void append(byte[] line) {
        try {
            thread.execute(() -> {
                try {
                    write(line);
                } catch (IOException e) {
                    failures.error("The audit log has lost a line: " + e);
                }
            });
        } catch (RejectedExecutionException e) {
            failures.error("The audit log has lost a line, since its disk is too slow");
        }
    }

    private void write(byte[] bytes) throws IOException {
        try (OutputStream out = Channels.newOutputStream(PrivateFiles.open(
                path, StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.APPEND))) {
            out.write(bytes);
        }
    }

    @Override
    public void close() {
        Threads.drain(thread);
    }
}
