package dev.millrace.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.server.Server;
import dev.millrace.server.ServerSettings;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * Runs many servers in one JVM for the acceptance tests, so that classes are loaded and compiled only once. Each line of
 * standard input is a {@link Request}. The JVM exits when its input ends.
 */
public final class ServerHostMain {
    // A server's threads descend from the thread that started it, and so write to its log.
    private static final InheritableThreadLocal<Path> LOG_FILE = new InheritableThreadLocal<>();

    private ServerHostMain() {}

    /**
     * The first request for a directory starts a server, and the second stops it.
     *
     * @param directory takes the files {@code stdout} and {@code stderr}, and {@code status} once the server has ended
     * @param flags those of {@code millrace serve}
     * @param frozenAtMillis the time at which the real clock stands still, or null if it runs
     */
    record Request(
            String directory, List<String> flags, @Nullable Long frozenAtMillis) {}

    public static void main(String[] arguments) throws IOException {
        Main.prepareLibraries();
        System.setErr(new PrintStream(new LogOfThread(System.err), false, UTF_8));
        ObjectMapper json = new ObjectMapper();
        Map<String, CountDownLatch> stops = new HashMap<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            Request request = json.readValue(line, Request.class);
            CountDownLatch stop = new CountDownLatch(1);
            CountDownLatch running = stops.putIfAbsent(request.directory(), stop);
            if (running == null) {
                new Thread(new FutureTask<>(() -> run(request, stop))).start();
            } else {
                running.countDown();
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private static Path run(Request request, CountDownLatch stop) throws IOException {
        Path directory = Path.of(request.directory());
        LOG_FILE.set(directory.resolve("stderr"));
        String status = "0";
        try {
            serve(request, directory.resolve("stdout"), stop);
        } catch (Exception | Error e) {
            e.printStackTrace(System.err);
            status = "1";
        }
        return Files.move(
                Files.writeString(directory.resolve("status.next"), status),
                directory.resolve("status"),
                StandardCopyOption.ATOMIC_MOVE);
    }

    private static void serve(Request request, Path output, CountDownLatch stop)
            throws IOException, InterruptedException {
        ServerSettings settings = Main.settingsOf(request.flags(), System.getenv(), ServerSettings.sameClassPath());
        InstantSource clock = request.frozenAtMillis() == null
                ? InstantSource.system()
                : InstantSource.fixed(Instant.ofEpochMilli(request.frozenAtMillis()));
        try (Server server = new Server(settings, clock)) {
            server.awaitTls();
            Files.writeString(output, Banner.of(settings, server.port()));
            stop.await();
        }
    }

    private static final class LogOfThread extends OutputStream {
        private final OutputStream ownLog;

        LogOfThread(OutputStream ownLog) {
            this.ownLog = ownLog;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            Path file = LOG_FILE.get();
            if (file == null) {
                ownLog.write(bytes, offset, length);
                return;
            }
            // Not a channel, which would refuse the write of a thread that has been interrupted.
            try (OutputStream log = new FileOutputStream(file.toFile(), true)) {
                log.write(bytes, offset, length);
            }
        }
    }
}
