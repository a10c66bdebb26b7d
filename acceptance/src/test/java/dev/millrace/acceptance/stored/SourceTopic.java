package dev.millrace.acceptance.stored;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Await;
import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Server;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** The Kafka topic that a Firehose stream of the sample reads. It is no part of the sample, so each run makes it anew. */
final class SourceTopic {
    static final String CLUSTER = "arn:aws:kafka:us-east-1:" + Server.ACCOUNT + ":cluster/events/1";
    static final String NAME = "stored-events";

    private SourceTopic() {}

    /** Makes it with these values, unless an earlier sample's test has. */
    static void create(String... values) {
        Map<String, Object> broker = Map.of("bootstrap.servers", Kafka.shared().bootstrap());
        try (Admin admin = Admin.create(broker);
                Producer<String, String> producer =
                        new KafkaProducer<>(broker, new StringSerializer(), new StringSerializer())) {
            if (!assertThat(admin.listTopics().names())
                    .succeedsWithin(Await.TIMEOUT)
                    .actual()
                    .contains(NAME)) {
                assertThat(admin.createTopics(List.of(new NewTopic(NAME, 1, (short) 1)))
                                .all())
                        .succeedsWithin(Await.TIMEOUT);
                for (String value : values) {
                    assertThat(producer.send(new ProducerRecord<>(NAME, value))).succeedsWithin(Await.TIMEOUT);
                }
            }
        }
    }
}
