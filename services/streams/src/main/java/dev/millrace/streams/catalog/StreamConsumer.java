package dev.millrace.streams.catalog;

import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamArn;
import software.amazon.awssdk.services.kinesis.model.ConsumerStatus;

/**
 * A registered fan-out consumer. This is a stored format.
 *
 * @param dueMillis when it leaves CREATING or DELETING
 */
public record StreamConsumer(String name, long createdSecond, ConsumerStatus status, long dueMillis) {

    public boolean active() {
        return status == ConsumerStatus.ACTIVE;
    }

    public boolean dueAt(long nowMillis) {
        return !active() && dueMillis <= nowMillis;
    }

    public StreamConsumer withStatus(ConsumerStatus changed, long changedDueMillis) {
        return new StreamConsumer(name, createdSecond, changed, changedDueMillis);
    }

    public ConsumerArn arnIn(StreamArn stream) {
        return new ConsumerArn(stream, name, createdSecond);
    }
}
