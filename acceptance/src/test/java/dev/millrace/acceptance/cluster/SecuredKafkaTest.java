package dev.millrace.acceptance.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("cluster")
@Tag("slow")
class SecuredKafkaTest {
    private static final String LOGIN =
            "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"node\" password=\"%s\"";

    @TempDir
    private Path directory;

    @Test
    void saslAndTlsPassThroughAndAWrongPasswordIsNamed() throws IOException {
        Path keys = directory.resolve("keys.p12");
        Program.run(
                        Program.ofJdk("keytool"),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=broker",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-keystore",
                        keys.toString(),
                        "-storepass",
                        "secret")
                .successfulOutput();
        List<String> trust = List.of("ssl.truststore.location=" + keys, "ssl.truststore.password=secret");
        Path properties = directory.resolve("client.properties");

        try (Kafka kafka = new Kafka(
                        1,
                        broker -> List.of(
                                "listeners=SASL_SSL://" + broker.bootstrap() + ",CONTROLLER://" + broker.controller(0),
                                "inter.broker.listener.name=SASL_SSL",
                                "listener.security.protocol.map=SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
                                "sasl.enabled.mechanisms=PLAIN",
                                "sasl.mechanism.inter.broker.protocol=PLAIN",
                                "listener.name.sasl_ssl.plain.sasl.jaas.config=" + LOGIN.formatted("right")
                                        + " user_node=\"right\";",
                                "ssl.keystore.location=" + keys,
                                "ssl.keystore.password=secret",
                                trust.get(0),
                                trust.get(1)));
                Nodes nodes = new Nodes(kafka, launch -> launch.with("--kafka-properties", properties))) {
            write(properties, trust, "right");
            TestStream stream = TestStream.create(nodes.start().kinesis(), 1);
            stream.put("hello");
            assertThat(stream.readTexts()).containsExactly("hello");

            write(properties, trust, "wrong");
            assertThat(nodes.launch().refusal().errors())
                    .contains("millrace: Cannot reach Kafka", "Authentication failed")
                    .doesNotContain("wrong");
        }
    }

    private static void write(Path file, List<String> trust, String password) throws IOException {
        Files.write(
                file,
                List.of(
                        "security.protocol=SASL_SSL",
                        "sasl.mechanism=PLAIN",
                        "sasl.jaas.config=" + LOGIN.formatted(password) + ";",
                        trust.get(0),
                        trust.get(1)));
    }
}
