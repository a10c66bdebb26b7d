package dev.millrace.server.cli;

import dev.millrace.base.Futures;
import dev.millrace.base.json.Jackson;
import dev.millrace.server.Server;
import dev.millrace.server.ServerSettings;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.file.PathUtils;

/**
 * A server inside another program, in a class loader of its own. {@code dev.millrace.api.Backend} calls the public methods by name, so they take and give only the JDK's types.
 */
public final class InProcess implements AutoCloseable {
    private final Path scratch;
    private final ServerSettings settings;
    private final Server server;

    public InProcess(List<String> flags, List<String> helperJava) throws IOException {
        scratch = Files.createTempDirectory("millrace-");
        try {
            // These defaults are passed as variables, so flags override them and the file does not. Tests can then
            // share a file with a developer's own server.
            settings = Main.settingsOf(
                    flags,
                    Map.of("MILLRACE_PORT", "0", "MILLRACE_DATA", scratch.toString(), "MILLRACE_TEST_CONTROLS", "true"),
                    helperJava);
            if (settings.kafka() != null && flags.stream().noneMatch(flag -> flag.matches("--kafka(=.*)?"))) {
                throw new IllegalArgumentException(
                        "The configuration file names a cluster, whose clock a test could move for good. To join it, give --kafka as a flag");
            }
            server = new Server(settings, InstantSource.system());
        } catch (RuntimeException e) {
            PathUtils.deleteDirectory(scratch);
            throw e;
        }
        try {
            server.awaitTls();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public URI endpoint() {
        return URI.create(Banner.endpointOf(settings, server.port()));
    }

    public Path dataDirectory() {
        return settings.data().toAbsolutePath().normalize();
    }

    public Instant advanceClock(Duration step) {
        return Futures.await(server.controls().clock().advanceBy(step).toCompletableFuture());
    }

    /** Returns a line for each delivery that is not done. */
    public List<String> flush(Duration timeout) {
        return server.controls().flush().flushAll(timeout).stream()
                .map(left -> left.name() + " (" + left.delivery() + "): " + left.reason())
                .toList();
    }

    /** The rules have the members that the fault route takes. */
    public void setFaults(List<Map<String, Object>> rules) throws IOException {
        byte[] json = Jackson.mapper().writeValueAsBytes(Map.of("rules", rules));
        Futures.await(server.controls()
                .faults()
                .replaceWith(Unpooled.wrappedBuffer(json))
                .toCompletableFuture());
    }

    public List<Long> faultHits() {
        return Futures.await(server.controls().faults().hits().toCompletableFuture());
    }

    @Override
    public void close() throws IOException {
        try {
            server.close();
        } finally {
            PathUtils.deleteDirectory(scratch);
        }
    }
}
