package dev.millrace.acceptance.embedding;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.api.Millrace;
import java.io.IOException;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Objects;
import java.util.Set;
import java.util.logging.ConsoleHandler;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** A program with nothing but the JDK and our jar. It works a server hard, closes it, and prints all that is left. */
public final class Host {
    private static final String JDKS_OWN_THREADS =
            "CompletableFutureDelayScheduler|ForkJoinPool.commonPool-.*|process reaper.*|Keep-Alive-.*";

    private Host() {}

    public static void main(String[] arguments) throws IOException {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        URI endpoint;
        try (Millrace millrace = Millrace.start("--config", arguments[0])) {
            endpoint = millrace.endpoint();
            // So many commits that Iceberg deletes old metadata and expires snapshots.
            for (int id = 0; id < 24; id++) {
                put(endpoint, "{\"id\": " + id + ", \"at\": \"2027-01-01T00:00:00Z\"}");
                millrace.flush();
            }
            millrace.advanceClock(Duration.ofHours(30));
            put(endpoint, "{\"id\": 0, \"at\": \"2027-01-01T00:00:00Z\"}");
            millrace.flush();
            try (Stream<Path> files = Files.walk(millrace.dataDirectory().resolve("buckets"))) {
                System.out.println(files.filter(file -> file.toString().matches(".*\\.(orc|parquet)"))
                                .count() + " files delivered");
            }
        }

        Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread) && !thread.getName().matches(JDKS_OWN_THREADS))
                .forEach(System.out::println);
        ProcessHandle.current().children().forEach(child -> System.out.println(child.info()));
        try (Stream<Path> files = Files.list(Path.of(System.getProperty("java.io.tmpdir")))) {
            files.forEach(System.out::println);
        }
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("org."))
                .forEach(System.out::println);
        Stream.of(Thread.getDefaultUncaughtExceptionHandler(), System.getProperty("java.util.logging.config.class"))
                .filter(Objects::nonNull)
                .forEach(System.out::println);
        Stream.of(Logger.getLogger("").getHandlers())
                .filter(handler -> !(handler instanceof ConsoleHandler))
                .forEach(System.out::println);
        try (Socket socket = new Socket(endpoint.getHost(), endpoint.getPort())) {
            System.out.println(socket);
        } catch (ConnectException closed) {
            System.out.println("closed");
        }
    }

    private static void put(URI endpoint, String data) throws IOException {
        HttpURLConnection call = (HttpURLConnection) endpoint.toURL().openConnection(Proxy.NO_PROXY);
        call.setRequestProperty("X-Amz-Target", "Kinesis_20131202.PutRecord");
        call.setRequestProperty("Content-Type", "application/x-amz-json-1.1");
        call.setDoOutput(true);
        call.getOutputStream()
                .write(("{\"StreamName\": \"orders\", \"PartitionKey\": \"k\", \"Data\": \""
                                + Base64.getEncoder().encodeToString(data.getBytes(UTF_8)) + "\"}")
                        .getBytes(UTF_8));
        call.getInputStream().close();
    }
}
