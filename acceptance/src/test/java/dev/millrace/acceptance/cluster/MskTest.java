package dev.millrace.acceptance.cluster;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("cluster")
@Tag("slow")
class MskTest {
    private static final String CLUSTER = "arn:aws:kafka:us-east-1:" + Server.ACCOUNT + ":cluster/events/1";
    private static final String LOGIN = "software.amazon.msk.auth.iam.IAMLoginModule required";

    @TempDir
    private Path directory;

    @Test
    void aNodeAndAFirehoseSourceSignInWithIam() throws Exception {
        Path properties = directory.resolve("client.properties");
        Path config = directory.resolve("millrace.yaml");
        Path profiles = Files.writeString(directory.resolve("credentials"), """
                [reader]
                aws_access_key_id = reader
                aws_secret_access_key = reader
                [forger]
                aws_access_key_id = forger
                aws_secret_access_key = guessed
                """);
        int port = Ports.free(1).get(0);
        try (MskGateway gateway = new MskGateway(port);
                Kafka kafka = new Kafka(
                        1,
                        broker -> List.of(
                                "listeners=PLAINTEXT://%s,IAM://127.0.0.1:%d,CONTROLLER://%s"
                                        .formatted(broker.bootstrap(), port, broker.controller(0)),
                                "advertised.listeners=PLAINTEXT://%s,IAM://%s"
                                        .formatted(broker.bootstrap(), gateway.address()),
                                "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,IAM:PLAINTEXT,CONTROLLER:PLAINTEXT"));
                KafkaProducer<String, String> producer = new KafkaProducer<>(
                        Map.of("bootstrap.servers", kafka.bootstrap()),
                        new StringSerializer(),
                        new StringSerializer());
                Nodes nodes = new Nodes(
                        kafka,
                        launch -> launch.with("--kafka", gateway.address())
                                .with("--kafka-properties", properties)
                                .with("--config", config)
                                .through(List.of("env", "AWS_SHARED_CREDENTIALS_FILE=" + profiles)))) {
            producer.send(new ProducerRecord<>("events", "before")).get();
            Files.writeString(
                    config,
                    Json.of(Map.of(
                                    "endpoints",
                                    Map.of(
                                            CLUSTER,
                                            Map.of(
                                                    "url",
                                                    gateway.address(),
                                                    "properties",
                                                    iam(" awsProfileName=\"reader\"")))))
                            .toString());
            Files.write(properties, linesOf(iam("")));
            Server node = nodes.start();

            TestStream stream = TestStream.create(node.kinesis(), 1);
            stream.put("hello");
            TestFirehose hose = TestFirehose.named(Lakehouse.local(node))
                    .create("""
                    DeliveryStreamType: 'MSKAsSource', %s, MSKSourceConfiguration: {MSKClusterARN: '%s', TopicName: 'events',
                      AuthenticationConfiguration: {RoleARN: '%s', Connectivity: 'PRIVATE'}}""".formatted(TestFirehose.s3(""), CLUSTER, TestFirehose.ROLE));
            producer.send(new ProducerRecord<>("events", "after")).get();

            assertThat(stream.readTexts()).containsExactly("hello");
            eventually()
                    .untilAsserted(() -> assertThat(hose.flush().bodies("data")).containsExactly("after"));
            assertThat(gateway.admitted()).containsExactlyInAnyOrder("test", "reader");

            for (Map.Entry<String, String> mistake : Map.of(
                            " awsProfileName=\"forger\"", "Access denied",
                            " awsProfileName=\"typo\"", "there is no profile 'typo'",
                            " awsRoleArn=\"any\"", "does not take the option awsRoleArn")
                    .entrySet()) {
                Files.write(properties, linesOf(iam(mistake.getKey())));
                assertThat(nodes.launch().refusal().errors())
                        .contains(mistake.getValue())
                        .doesNotContain("guessed");
            }
        }
    }

    /** Returns the properties that AWS documents, but without TLS. */
    private static Map<String, String> iam(String options) {
        return Map.of(
                "security.protocol", "SASL_PLAINTEXT",
                "sasl.mechanism", "AWS_MSK_IAM",
                "sasl.jaas.config", LOGIN + options + ";",
                "sasl.client.callback.handler.class", "software.amazon.msk.auth.iam.IAMClientCallbackHandler");
    }

    private static List<String> linesOf(Map<String, String> properties) {
        return properties.entrySet().stream().map(Object::toString).toList();
    }
}
