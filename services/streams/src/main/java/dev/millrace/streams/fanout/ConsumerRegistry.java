package dev.millrace.streams.fanout;

import dev.millrace.streams.attributes.Tags;
import dev.millrace.streams.capacity.Advantage;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamConsumer;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.Page;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Function;
import software.amazon.awssdk.services.kinesis.model.Consumer;
import software.amazon.awssdk.services.kinesis.model.ConsumerDescription;
import software.amazon.awssdk.services.kinesis.model.ConsumerStatus;
import software.amazon.awssdk.services.kinesis.model.DeregisterStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamConsumerResponse;
import software.amazon.awssdk.services.kinesis.model.ListStreamConsumersRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamConsumersResponse;
import software.amazon.awssdk.services.kinesis.model.RegisterStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.RegisterStreamConsumerResponse;

/** Registers, describes, lists and deregisters the consumers of enhanced fan-out. */
public final class ConsumerRegistry {
    private static final int STANDARD_CONSUMERS = 20;
    private static final int ADVANTAGE_CONSUMERS = 50;
    private static final int MAX_CREATING = 5;
    private static final int MAX_PAGE = 100;

    /** Consumers are stored in the stream's description, so their number is bounded even with limits off. */
    private static final int MAX_CONSUMERS = 1000;

    private final Catalog catalog;
    private final Transitions transitions;
    private final Advantage advantage;
    private final Tags tags;
    private final Tokens tokens;
    private final Limits limits;
    private final InstantSource clock;

    public ConsumerRegistry(
            Catalog catalog,
            Transitions transitions,
            Advantage advantage,
            Tags tags,
            Tokens tokens,
            Limits limits,
            InstantSource clock) {
        this.catalog = catalog;
        this.transitions = transitions;
        this.advantage = advantage;
        this.tags = tags;
        this.tokens = tokens;
        this.limits = limits;
        this.clock = clock;
    }

    public RegisterStreamConsumerResponse register(StreamArn arn, RegisterStreamConsumerRequest request) {
        long now = clock.millis();
        long due = transitions.dueMillis();
        Function<DataStream, StreamConsumer> newcomer = stream -> new StreamConsumer(
                request.consumerName(),
                Math.max(now / 1000, stream.consumers().lastRemovedSecond() + 1),
                ConsumerStatus.CREATING,
                due);
        DataStream before = catalog.update(arn, (stream, transaction) -> {
            admit(stream, request.consumerName());
            StreamConsumer consumer = newcomer.apply(stream);
            DataStream changed = stream.with(stream.consumers().with(consumer));
            tags.attach(changed, consumer.arnIn(arn), request.tags(), transaction);
            return changed;
        });
        transitions.advance(arn);
        return RegisterStreamConsumerResponse.builder()
                .consumer(listed(arn, newcomer.apply(before)))
                .build();
    }

    public void deregister(ConsumerArn arn, DeregisterStreamConsumerRequest request) {
        catalog.update(arn.stream(), (stream, transaction) -> {
            StreamConsumer consumer = stream.consumers().require(arn);
            return consumer.status() == ConsumerStatus.DELETING
                    ? stream
                    : stream.with(stream.consumers()
                            .with(consumer.withStatus(ConsumerStatus.DELETING, transitions.dueMillis())));
        });
        transitions.advance(arn.stream());
    }

    public DescribeStreamConsumerResponse describe(ConsumerArn arn, DescribeStreamConsumerRequest request) {
        StreamConsumer consumer = catalog.require(arn.stream()).consumers().require(arn);
        return DescribeStreamConsumerResponse.builder()
                .consumerDescription(ConsumerDescription.builder()
                        .consumerName(consumer.name())
                        .consumerARN(consumer.arnIn(arn.stream()).toString())
                        .consumerStatus(consumer.status())
                        .consumerCreationTimestamp(Instant.ofEpochSecond(consumer.createdSecond()))
                        .streamARN(arn.stream().toString())
                        .build())
                .build();
    }

    public ListStreamConsumersResponse list(StreamArn arn, ListStreamConsumersRequest request) {
        DataStream stream = catalog.require(arn);
        if (request.streamCreationTimestamp() != null) {
            stream.requireCreatedAt(request.streamCreationTimestamp());
        }
        String after = request.nextToken() == null ? "" : lastNameIn(request.nextToken(), stream);
        Page<StreamConsumer> page = Page.of(
                stream.consumers().all().stream()
                        .filter(consumer -> consumer.name().compareTo(after) > 0),
                Page.size(request.maxResults(), MAX_PAGE));
        return ListStreamConsumersResponse.builder()
                .consumers(page.map(consumer -> listed(arn, consumer)))
                .nextToken(page.hasMore() ? tokenAfter(page.last(), stream) : null)
                .build();
    }

    private void admit(DataStream stream, String name) {
        stream.requireServing();
        StreamArn arn = stream.arn();
        List<StreamConsumer> present = stream.consumers().all();
        if (stream.consumers().find(new ConsumerArn(arn, name, null)).isPresent()) {
            throw KinesisErrors.inUse("Consumer " + name + " under stream " + arn.name()
                    + " already exists for account " + arn.scope().account() + ".");
        }
        boolean hasAdvantage = stream.settings().onDemand() && advantage.isEnabled(arn.scope());
        int most = Math.min(MAX_CONSUMERS, limits.fixed(hasAdvantage ? ADVANTAGE_CONSUMERS : STANDARD_CONSUMERS));
        if (present.size() >= most) {
            throw KinesisErrors.limitExceeded(
                    "Stream " + arn.inAccount() + " can have at most " + most + " consumers.");
        }
        long now = clock.millis();
        long creating = present.stream()
                .filter(consumer -> consumer.status() == ConsumerStatus.CREATING && !consumer.dueAt(now))
                .count();
        if (creating >= limits.fixed(MAX_CREATING)) {
            throw KinesisErrors.limitExceeded("Stream " + arn.inAccount() + " can have at most " + MAX_CREATING
                    + " consumers in the CREATING state.");
        }
    }

    private String tokenAfter(StreamConsumer last, DataStream stream) {
        return tokens.sign(Tokens.Kind.CONSUMER_PAGE, out -> {
            out.writeUTF(stream.log().toString());
            out.writeUTF(last.name());
        });
    }

    private String lastNameIn(String token, DataStream stream) {
        return tokens.openPage(Tokens.Kind.CONSUMER_PAGE, token, in -> {
            if (!in.readUTF().equals(stream.log().toString())) {
                throw Tokens.invalidPage();
            }
            return in.readUTF();
        });
    }

    private static Consumer listed(StreamArn stream, StreamConsumer consumer) {
        return Consumer.builder()
                .consumerName(consumer.name())
                .consumerARN(consumer.arnIn(stream).toString())
                .consumerStatus(consumer.status())
                .consumerCreationTimestamp(Instant.ofEpochSecond(consumer.createdSecond()))
                .build();
    }
}
