package dev.millrace.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.cli.options.OptionValues;
import dev.millrace.store.kafka.client.KafkaSettings;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that make it a node of a cluster. */
final class ClusterOptions {
    @Option(
            names = "--kafka",
            paramLabel = "BOOTSTRAP",
            description =
                    "Be a node of the cluster that keeps its data on these Kafka brokers: HOST:PORT, or several with commas.")
    private @Nullable String bootstrap;

    @Option(
            names = "--kafka-topic-prefix",
            paramLabel = "NAME",
            description = "Nodes with the same prefix are one cluster (default: millrace).")
    private @Nullable String topicPrefix;

    @Option(
            names = "--kafka-replication-factor",
            paramLabel = "N",
            description = "Replicas of each new topic (default: 3, or one for each broker if there are fewer).")
    private @Nullable Integer replicationFactor;

    @Option(
            names = "--kafka-properties",
            paramLabel = "FILE",
            description = "Kafka client properties, such as those for SASL and TLS.")
    private @Nullable Path propertiesFile;

    /** Returns null for a single node. Invalid options throw IllegalArgumentException, with a message for the user. */
    @Nullable
    KafkaSettings settings() {
        if (bootstrap == null) {
            if (topicPrefix != null || replicationFactor != null || propertiesFile != null) {
                throw new IllegalArgumentException(
                        "--kafka-topic-prefix, --kafka-replication-factor and --kafka-properties need --kafka");
            }
            return null;
        }
        if (!Stream.of(bootstrap.split(",", -1))
                .allMatch(broker -> broker.strip().matches("\\S+:\\d{1,5}"))) {
            throw new IllegalArgumentException(
                    "--kafka must be HOST:PORT, or several with commas, not '" + bootstrap + "'");
        }
        // The settings are built one member at a time, so that an error names the right flag.
        String brokers = bootstrap.strip();
        String prefix = requireNonNullElse(topicPrefix, "millrace");
        OptionValues.naming("--kafka-topic-prefix", () -> new KafkaSettings(brokers, prefix, null, Map.of()));
        KafkaSettings plain = OptionValues.naming(
                "--kafka-replication-factor", () -> new KafkaSettings(brokers, prefix, replicationFactor, Map.of()));
        Path file = propertiesFile;
        return file == null
                ? plain
                : OptionValues.naming(
                        "--kafka-properties", () -> new KafkaSettings(brokers, prefix, replicationFactor, read(file)));
    }

    private static Map<String, String> read(Path file) {
        Properties properties = new Properties();
        try (Reader text =
                new InputStreamReader(BOMInputStream.builder().setPath(file).get(), UTF_8.newDecoder())) {
            properties.load(text);
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException("The file of Kafka properties " + file + " does not exist");
        } catch (IOException | IllegalArgumentException e) {
            throw new IllegalArgumentException("Cannot read " + file + ": "
                    + (e instanceof CharacterCodingException ? "it is not UTF-8 text" : e.getMessage()));
        }
        Map<String, String> read = new HashMap<>();
        for (String name : properties.stringPropertyNames()) {
            if (read.put(
                            name.toLowerCase(Locale.ROOT),
                            properties.getProperty(name).strip())
                    != null) {
                throw new IllegalArgumentException(file + ": '" + name + "' is set twice");
            }
        }
        return read;
    }
}
