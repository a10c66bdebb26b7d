package dev.millrace.api;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * A server in this JVM. Any thread may use it.
 *
 * <pre>{@code
 * try (Millrace millrace = Millrace.start("--limits", "off")) {
 *     KinesisClient kinesis = KinesisClient.builder().endpointOverride(millrace.endpoint()) ...
 * }
 * }</pre>
 */
public final class Millrace implements AutoCloseable {
    private static final Duration FLUSH_TIMEOUT = Duration.ofSeconds(30);

    private final Backend backend;
    private volatile boolean closed;

    private Millrace(Backend backend) {
        this.backend = backend;
    }

    /**
     * Starts a server, and returns once it answers.
     *
     * @param flags those of {@code millrace serve}, a word each. Unless they say otherwise, it has a free port, the test controls, and a data directory that is deleted when it closes. {@code MILLRACE_} variables are not read.
     * @throws MillraceException if a flag or the configuration file is wrong, or the port or the directory is in use
     */
    public static Millrace start(String... flags) {
        return new Millrace(Isolation.shared().start(List.of(flags)));
    }

    /** Returns the address for every client, such as {@code http://127.0.0.1:49152}. */
    public URI endpoint() {
        return backend.endpoint();
    }

    /** Returns the data directory. What is delivered to a local bucket is in its {@code buckets/BUCKET/KEY}. */
    public Path dataDirectory() {
        return backend.dataDirectory();
    }

    /**
     * Moves the server's time forward, and returns once all that fell due has run.
     *
     * @return the server's time then
     * @throws MillraceException if the step is negative
     */
    public Instant advanceClock(Duration step) {
        return running().advanceClock(step);
    }

    /** As {@link #flush(Duration)}, with a timeout of 30 seconds. */
    public void flush() {
        flush(FLUSH_TIMEOUT);
    }

    /**
     * Has every channel, Firehose stream and trigger deliver all that has been acknowledged, and waits for that.
     *
     * @throws MillraceException naming each delivery that has failed, or has not finished in time, and why
     */
    public void flush(Duration timeout) {
        List<String> remaining = running().flush(timeout);
        if (!remaining.isEmpty()) {
            throw new MillraceException("Not all was delivered. " + String.join("; ", remaining));
        }
    }

    /**
     * Makes calls go wrong from now on, in place of any earlier faults. The first fault that hits a call decides. With no arguments, it ends all faults.
     *
     * @throws MillraceException if one names an unknown operation, or has a value that is out of range
     */
    public void setFaults(Fault... faults) {
        running().setFaults(Stream.of(faults).map(Fault::members).toList());
    }

    /** Returns how often each of the current faults has hit, in their order. */
    public List<Long> faultHits() {
        return running().faultHits();
    }

    /** Answers the calls under way, and stops. To call it again does nothing. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Isolation.shared().stop(backend);
        }
    }

    boolean isClosed() {
        return closed;
    }

    private Backend running() {
        if (closed) {
            throw new IllegalStateException("The server is closed");
        }
        return backend;
    }
}
