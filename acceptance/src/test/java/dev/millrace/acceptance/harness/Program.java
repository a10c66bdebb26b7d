package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A child process. It has dummy credentials, and none of the user's settings for AWS, Millrace or a proxy. */
public final class Program extends Execution {
    private static final Pattern USERS_SETTING = Pattern.compile("(?i)AWS_.*|MILLRACE_.*|.*_PROXY");
    private static final Map<String, String> DUMMY_SETTINGS = Map.of(
            "AWS_ACCESS_KEY_ID", "test",
            "AWS_SECRET_ACCESS_KEY", "test",
            "AWS_REGION", "us-east-1",
            "AWS_DEFAULT_REGION", "us-east-1",
            "AWS_CONFIG_FILE", "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE", "/dev/null",
            "AWS_EC2_METADATA_DISABLED", "true");

    private final Process process;

    public record Outcome(int status, String output, String errors) {
        /** Returns what a command that has failed said, which must be one line. */
        public String refusal(int expectedStatus) {
            assertThat(status)
                    .as("the exit status after:%n%s%s", output, errors)
                    .isEqualTo(expectedStatus);
            assertThat(errors).hasLineCount(1).startsWith("millrace: ");
            return errors;
        }

        public String successfulOutput() {
            assertThat(status)
                    .as("the exit status after:%n%s%s", output, errors)
                    .isZero();
            return output;
        }
    }

    public Program(List<String> command, Map<String, String> variables) {
        this(command, variables, ProcessBuilder.Redirect.from(new File("/dev/null")));
    }

    private Program(List<String> command, Map<String, String> variables, ProcessBuilder.Redirect input) {
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectInput(input)
                .redirectOutput(directory.resolve("stdout").toFile())
                .redirectError(directory.resolve("stderr").toFile());
        builder.environment().keySet().removeIf(USERS_SETTING.asMatchPredicate());
        builder.environment().putAll(DUMMY_SETTINGS);
        builder.environment().putAll(variables);
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a program that reads what {@link #send} gives it. Its input ends when this JVM does. */
    static Program withInput(List<String> command) {
        return new Program(command, Map.of(), ProcessBuilder.Redirect.PIPE);
    }

    public static Outcome run(String... command) {
        return new Program(List.of(command), Map.of()).awaitExit();
    }

    /** Returns the path of a program of the JDK that runs the tests. */
    public static String ofJdk(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    @Override
    boolean isAlive() {
        return process.isAlive();
    }

    synchronized void send(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new UncheckedIOException(errors(), e);
        }
    }

    public Outcome awaitExit() {
        try (this) {
            eventually().until(() -> !process.isAlive());
            return new Outcome(process.exitValue(), output(), errors());
        }
    }

    /** Sends SIGTERM. */
    @Override
    public Outcome terminate() {
        process.destroy();
        return awaitExit();
    }

    public void signal(String name) {
        run("sh", "-c", "kill -" + name + " " + process.pid()).successfulOutput();
    }

    /** Sends SIGKILL. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
