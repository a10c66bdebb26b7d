package dev.millrace.acceptance.stored;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Repository;
import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * What one version of the server stored in one kind of store.
 *
 * <pre>
 * data/           the data directory
 * rest.zip        what of it a checkout would not keep: empty directories, and paths that are too long for Windows
 * topics.json.gz  on Kafka, the {@link TopicDump}
 * answers.json    the {@link ApiSnapshot} that the writing server answered last
 * issued.json     what else it gave out, and a later one must stand by: an iterator, and a search document's place and id
 * </pre>
 */
record Sample(String version, boolean onKafka) {
    /** The clock stands here for writer and reader. It is long past, so nothing is left to expire some day. */
    static final Instant TIME = Instant.parse("2015-01-01T00:00:00Z");

    private static final Path ROOT = Repository.ROOT.resolve("acceptance/src/test/resources/stored");
    private static final int MAX_PATH_LENGTH = 100;
    private static final Set<String> HOLDING_NOTHING = Set.of("lock", "lock.jvm", "keyring.json.lock", "reserve");

    /** Returns them from the oldest on. */
    static List<Sample> all(boolean onKafka) throws IOException {
        try (Stream<Path> versions = Files.list(ROOT)) {
            return versions.filter(Files::isDirectory)
                    .map(directory -> directory.getFileName().toString())
                    .sorted(Comparator.comparing(ModuleDescriptor.Version::parse))
                    .map(version -> new Sample(version, onKafka))
                    .toList();
        }
    }

    Path directory() {
        return ROOT.resolve(version).resolve(onKafka ? "kafka" : "embedded");
    }

    /** The server must have stopped. */
    void save(Path data, ObjectNode answers, Map<String, String> issued) throws IOException {
        Files.createDirectories(directory());
        try (FileSystem rest = FileSystems.newFileSystem(restFile(), Map.of("create", true))) {
            for (String leaf : leavesOf(data)) {
                boolean fitsCheckout = leaf.length() <= MAX_PATH_LENGTH && !Files.isDirectory(data.resolve(leaf));
                copy(data, leaf, fitsCheckout ? directory().resolve("data") : rest.getPath("/"));
            }
        }
        Files.writeString(
                directory().resolve("answers.json"),
                answers.propertyStream()
                        .map(answer -> Json.of(answer.getKey()) + ": " + answer.getValue())
                        .collect(joining(",\n", "{\n", "\n}\n")));
        Files.writeString(directory().resolve("issued.json"), Json.of(issued) + "\n");
        if (onKafka) {
            TopicDump.of(topicPrefixOf(data)).writeTo(topicsFile());
        }
    }

    /** Returns a data directory of its own. On Kafka, the topics that go with it are then on the shared broker. */
    Path restore() throws IOException {
        Path data = copyData();
        if (onKafka) {
            topics().loadAs(topicPrefixOf(data));
        }
        return data;
    }

    Path copyData() throws IOException {
        Path data = Repository.newScratchDirectory();
        try (FileSystem rest = FileSystems.newFileSystem(restFile())) {
            for (Path root : List.of(directory().resolve("data"), rest.getPath("/"))) {
                for (String leaf : leavesOf(root)) {
                    copy(root, leaf, data);
                }
            }
        }
        return data;
    }

    /** Returns a launch that reaches no host but those of its configuration file. */
    Launch launchOn(Path data) {
        Launch launch = Launch.on(data).with("--allow-hosts", "none");
        return onKafka
                ? launch.with("--kafka-topic-prefix", topicPrefixOf(data))
                        .with("--keyring", data.resolve("keyring.json"))
                : launch;
    }

    JsonNode answers() throws IOException {
        return read("answers.json");
    }

    String issued(String what) throws IOException {
        return read("issued.json").required(what).asText();
    }

    /** Returns the content of each file of the data directory, by its path there. */
    Map<String, byte[]> files() throws IOException {
        Path data = copyData();
        Map<String, byte[]> files = new TreeMap<>();
        for (String leaf : leavesOf(data)) {
            if (Files.isRegularFile(data.resolve(leaf))) {
                files.put(leaf, Files.readAllBytes(data.resolve(leaf)));
            }
        }
        return files;
    }

    TopicDump topics() throws IOException {
        return TopicDump.readFrom(topicsFile());
    }

    /** Returns the files and the empty directories under a root, but no lock files and no reserve. */
    private static List<String> leavesOf(Path root) throws IOException {
        try (Stream<Path> walk = Files.walk(root)) {
            List<Path> paths = walk.filter(path -> !path.equals(root)).toList();
            Set<Path> parents = paths.stream().map(Path::getParent).collect(toSet());
            return paths.stream()
                    .filter(path -> !parents.contains(path)
                            && !HOLDING_NOTHING.contains(path.getFileName().toString()))
                    .map(path -> root.relativize(path).toString().replace(File.separatorChar, '/'))
                    .toList();
        }
    }

    private JsonNode read(String file) throws IOException {
        return Encoding.JSON.read(Files.readAllBytes(directory().resolve(file)));
    }

    private Path restFile() {
        return directory().resolve("rest.zip");
    }

    private Path topicsFile() {
        return directory().resolve("topics.json.gz");
    }

    private static String topicPrefixOf(Path data) {
        return UUID.nameUUIDFromBytes(data.toString().getBytes(UTF_8)).toString();
    }

    /** It keeps no mode and no time, as git does not. */
    private static void copy(Path from, String leaf, Path to) throws IOException {
        if (Files.isDirectory(from.resolve(leaf))) {
            Files.createDirectories(to.resolve(leaf));
        } else {
            Files.createDirectories(to.resolve(leaf).getParent());
            Files.write(to.resolve(leaf), Files.readAllBytes(from.resolve(leaf)));
        }
    }

    @Override
    public String toString() {
        return version;
    }
}
