package dev.millrace.streams.catalog;

import dev.millrace.streams.naming.ConsumerArn;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The consumers of a stream. This is a stored format.
 *
 * @param all in the order of their names
 * @param lastRemovedSecond the latest creation time of any that is gone, which no new one may share: it is in the ARN
 */
public record Consumers(List<StreamConsumer> all, long lastRemovedSecond) {
    public static final Consumers NONE = new Consumers(List.of(), 0);

    public Optional<StreamConsumer> find(ConsumerArn arn) {
        return all.stream()
                .filter(consumer -> consumer.name().equals(arn.name())
                        && (arn.createdSecond() == null || arn.createdSecond() == consumer.createdSecond()))
                .findAny();
    }

    public StreamConsumer require(ConsumerArn arn) {
        return find(arn).orElseThrow(arn::notFound);
    }

    /** Adds a consumer, or replaces the one of its name. */
    public Consumers with(StreamConsumer consumer) {
        return new Consumers(
                Stream.concat(others(consumer), Stream.of(consumer))
                        .sorted(Comparator.comparing(StreamConsumer::name))
                        .toList(),
                lastRemovedSecond);
    }

    Consumers without(StreamConsumer consumer) {
        return new Consumers(others(consumer).toList(), Math.max(lastRemovedSecond, consumer.createdSecond()));
    }

    private Stream<StreamConsumer> others(StreamConsumer consumer) {
        return all.stream().filter(other -> !other.name().equals(consumer.name()));
    }
}
