package dev.millrace.bench.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.bench.load.BenchFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** A process started here, with its output in a file. */
public final class Program {
    private static final Duration START_WITHIN = Duration.ofMinutes(5);
    private static final Duration FINISH_WITHIN = Duration.ofMinutes(30);
    private static final Duration POLL_EVERY = Duration.ofMillis(5);
    private static final int LINES_IN_A_COMPLAINT = 5;

    private final String name;
    private final Process process;
    private final Path output;
    private final long startNanos = System.nanoTime();

    Program(String name, ProcessBuilder command, Path output) throws IOException {
        this.name = name;
        this.output = output;
        command.environment().put("AWS_EC2_METADATA_DISABLED", "true");
        this.process = command.redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    public long pid() {
        return process.pid();
    }

    public double secondsSinceStart() {
        return (System.nanoTime() - startNanos) / 1e9;
    }

    public double cpuSeconds() {
        return process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
    }

    /** Waits for the line in which a server announces itself, and returns the port that it names. */
    public int awaitPort() {
        Pattern announcement = Pattern.compile("is listening on http://127\\.0\\.0\\.1:(\\d+)\\s");
        return await(() ->
                announcement.matcher(output()).results().findFirst().map(line -> Integer.parseInt(line.group(1))));
    }

    /** Polls until there is a value, for as long as the process lives. */
    public <T> T await(Supplier<Optional<T>> poll) {
        while (true) {
            Optional<T> value = poll.get();
            if (value.isPresent()) {
                return value.get();
            }
            if (exitsWithin(POLL_EVERY) || secondsSinceStart() > START_WITHIN.toSeconds()) {
                throw failure("did not start");
            }
        }
    }

    /** Waits for a successful exit, and returns all that was printed. */
    public String finish() {
        if (!exitsWithin(FINISH_WITHIN) || process.exitValue() != 0) {
            throw failure("failed");
        }
        return output();
    }

    /** SIGTERM, so that a profiler can write its recording, and SIGKILL if that is not enough. */
    void stop() {
        process.destroy();
        if (!exitsWithin(Duration.ofSeconds(20))) {
            kill();
        }
    }

    /** SIGKILL. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    private boolean exitsWithin(Duration time) {
        try {
            return process.waitFor(time.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new BenchFailure("interrupted while waiting for " + name);
        }
    }

    private String output() {
        try {
            return new String(Files.readAllBytes(output), UTF_8);
        } catch (IOException e) {
            throw new BenchFailure("cannot read the output of " + name, e);
        }
    }

    /** Quotes, without stack frames, the end of the output, which is about to be deleted. */
    BenchFailure failure(String what) {
        List<String> lines = output().lines()
                .filter(line -> !line.matches("\\s+(at |\\.\\.\\. ).*"))
                .toList();
        List<String> last = lines.subList(Math.max(0, lines.size() - LINES_IN_A_COMPLAINT), lines.size());
        return new BenchFailure("%s %s: %s".formatted(name, what, String.join(" / ", last)));
    }
}
