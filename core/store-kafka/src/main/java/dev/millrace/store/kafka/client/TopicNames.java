package dev.millrace.store.kafka.client;

import dev.millrace.store.LogId;
import org.apache.kafka.common.TopicPartition;

/** The names of one Millrace cluster's topics. They are part of the stored format. */
public record TopicNames(String prefix) {
    public TopicPartition state() {
        return new TopicPartition(prefix + ".state", 0);
    }

    public TopicPartition snapshots() {
        return new TopicPartition(prefix + ".snapshots", 0);
    }

    public TopicPartition messages() {
        return new TopicPartition(prefix + ".messages", 0);
    }

    public String of(LogId log) {
        return prefix + ".log." + log;
    }

    boolean isLog(String topic) {
        return topic.startsWith(prefix + ".log.");
    }
}
