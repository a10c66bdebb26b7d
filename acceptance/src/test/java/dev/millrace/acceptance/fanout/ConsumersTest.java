package dev.millrace.acceptance.fanout;

import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.ConsumerDescription;
import software.amazon.awssdk.services.kinesis.model.ConsumerStatus;
import software.amazon.awssdk.services.kinesis.model.ListStreamConsumersRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamConsumersResponse;

class ConsumersTest {
    private final Server server = Server.frozen();
    private final KinesisClient kinesis = server.kinesisInNewRegion();
    private final TestStream stream = TestStream.create(kinesis, 1);

    @Test
    void aConsumerIsFoundByItsArnOrByItsName() {
        var registered = kinesis.registerStreamConsumer(
                        request -> request.streamARN(stream.arn()).consumerName("app"))
                .consumer();

        ConsumerDescription byArn = describe(registered.consumerARN());

        assertThat(registered.consumerStatus()).isEqualTo(ConsumerStatus.CREATING);
        assertThat(registered.consumerARN())
                .isEqualTo(stream.arn() + "/consumer/app:" + server.now().getEpochSecond());
        assertThat(byArn.consumerStatus()).isEqualTo(ConsumerStatus.ACTIVE);
        assertThat(byArn.streamARN()).isEqualTo(stream.arn());
        assertThat(byArn.consumerCreationTimestamp()).isEqualTo(registered.consumerCreationTimestamp());
        assertThat(kinesis.describeStreamConsumer(
                                request -> request.streamARN(stream.arn()).consumerName("app"))
                        .consumerDescription())
                .isEqualTo(byArn);
        assertThat(stream.summary().consumerCount()).isOne();
    }

    @Test
    void theErrorsThatTheKclReliesOn() {
        assertNotFound(() -> kinesis.describeStreamConsumer(
                request -> request.streamARN(stream.arn()).consumerName("app")));
        stream.register("app");
        assertInUse(() -> stream.register("app")).contains("already exists");
    }

    @Test
    void aCallMustNameOneConsumer() {
        String arn = stream.register("app");

        assertInvalid(() -> kinesis.describeStreamConsumer(request -> request.consumerName("app")))
                .contains("ConsumerARN");
        assertInvalid(() -> kinesis.describeStreamConsumer(
                        request -> request.consumerARN(arn).consumerName("other")))
                .contains("does not match");
    }

    @Test
    void aNameRegisteredAgainInTheSameSecondHasANewArn() {
        String first = stream.register("app");
        kinesis.deregisterStreamConsumer(request -> request.consumerARN(first));

        String second = stream.register("app");

        assertThat(second).isNotEqualTo(first);
        assertNotFound(() -> describe(first));
        assertNotFound(() -> kinesis.deregisterStreamConsumer(request -> request.consumerARN(first)));
        assertThat(describe(second).consumerName()).isEqualTo("app");
    }

    @Test
    void consumersComeInPagesWhoseTokensExpire() {
        Stream.of("c", "a", "b").forEach(stream::register);
        ListStreamConsumersRequest twoAtATime = ListStreamConsumersRequest.builder()
                .streamARN(stream.arn())
                .maxResults(2)
                .build();

        List<ListStreamConsumersResponse> pages =
                kinesis.listStreamConsumersPaginator(twoAtATime).stream().toList();

        assertThat(pages)
                .hasSize(2)
                .flatMap(ListStreamConsumersResponse::consumers)
                .map(consumer -> consumer.consumerName())
                .containsExactly("a", "b", "c");
        server.advanceClock(Duration.ofSeconds(301));
        assertRefused(
                "ExpiredNextTokenException",
                () -> kinesis.listStreamConsumers(twoAtATime.toBuilder()
                        .nextToken(pages.get(0).nextToken())
                        .build()));
    }

    @Test
    void aStreamWithConsumersIsDeletedOnlyByForce() {
        String arn = stream.register("app");

        assertInUse(stream::delete)
                .startsWith("DeleteStream can’t delete 000000000000:" + stream.name() + " because there are consumers");
        kinesis.deleteStream(request -> request.streamName(stream.name()).enforceConsumerDeletion(true));
        stream.create(request -> request.shardCount(1));

        assertNotFound(() -> describe(arn));
    }

    private ConsumerDescription describe(String arn) {
        return kinesis.describeStreamConsumer(request -> request.consumerARN(arn))
                .consumerDescription();
    }
}
