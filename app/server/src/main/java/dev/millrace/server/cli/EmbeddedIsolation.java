package dev.millrace.server.cli;

import io.netty.util.ResourceLeakDetector;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.file.PathUtils;
import org.sqlite.SQLiteJDBCLoader;
import org.xerial.snappy.Snappy;

/**
 * Keeps the server's libraries from leaving files or threads behind in a program that embeds the server.
 * {@code dev.millrace.api} calls it by reflection.
 */
public final class EmbeddedIsolation {
    // Both libraries unpack native code into these directories, and delete it only if the JVM exits normally.
    private static final List<String> SCRATCH_PROPERTIES = List.of("org.sqlite.tmpdir", "org.xerial.snappy.tempdir");
    private static final long THREAD_EXIT_TIMEOUT_MILLIS = 2000;

    private EmbeddedIsolation() {}

    /** Loads the native libraries, and deletes the files that they unpack. Call it only once. */
    public static void beforeFirstServer() throws Exception {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
        Path scratch = Files.createTempDirectory("millrace-");
        List<String> unset = SCRATCH_PROPERTIES.stream()
                .filter(name -> System.getProperty(name) == null)
                .toList();
        unset.forEach(name -> System.setProperty(name, scratch.toString()));
        try {
            SQLiteJDBCLoader.initialize();
            Snappy.maxCompressedLength(0);
        } finally {
            unset.forEach(System::clearProperty);
            PathUtils.deleteDirectory(scratch);
        }
    }

    /** Waits for the threads of the closed servers. Their pools have finished, but the threads may not have ended. */
    public static void afterLastServer() throws InterruptedException {
        ClassLoader ours = EmbeddedIsolation.class.getClassLoader();
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread instanceof FastThreadLocalThread && GlobalEventExecutor.INSTANCE.inEventLoop(thread)) {
                // Netty's global executor would otherwise wait a second for more work.
                thread.interrupt();
            }
            if (thread.getClass().getClassLoader() == ours
                    || (thread.getContextClassLoader() == ours
                            && thread.getName().startsWith("millrace-"))) {
                thread.join(THREAD_EXIT_TIMEOUT_MILLIS);
            }
        }
    }
}
