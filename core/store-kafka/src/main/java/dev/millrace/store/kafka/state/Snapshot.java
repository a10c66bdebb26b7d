package dev.millrace.store.kafka.state;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Futures;
import dev.millrace.store.Item;
import dev.millrace.store.StoreException;
import dev.millrace.store.kafka.client.Clients;
import dev.millrace.store.kafka.client.Framing;
import dev.millrace.store.kafka.client.Outbox;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/**
 * All items, as of an offset of the proposals' partition. It is stored in parts.
 *
 * <pre>
 * version u8, id 16 bytes, offset i64, part i32, part count i32, (key, version i64, value)...
 * </pre>
 */
record Snapshot(long nextOffset, List<Item> items) {
    private static final int PART_BYTES = 1 << 20;

    private record Part(UUID id, long nextOffset, int index, int count, List<Item> items) {
        static Part decode(ByteBuffer in) {
            Part part = new Part(Framing.readId(in), in.getLong(), in.getInt(), in.getInt(), new ArrayList<>());
            while (in.hasRemaining()) {
                String key = Framing.readText(in);
                long version = in.getLong();
                part.items().add(new Item(key, Framing.readBytes(in), version));
            }
            return part;
        }

        byte[] encode() {
            return Framing.encode(out -> {
                Framing.writeId(id, out);
                out.writeLong(nextOffset);
                out.writeInt(index);
                out.writeInt(count);
                for (Item item : items) {
                    Framing.writeText(item.key(), out);
                    out.writeLong(item.version());
                    Framing.writeBytes(item.value(), out);
                }
            });
        }
    }

    /** Returns the offset of the first part. Other nodes' parts may come between these. */
    long writeTo(Outbox outbox, TopicPartition partition) {
        List<List<Item>> groups = inGroups();
        UUID id = UUID.randomUUID();
        long first = Long.MAX_VALUE;
        for (int index = 0; index < groups.size(); index++) {
            byte[] part = new Part(id, nextOffset, index, groups.size(), groups.get(index)).encode();
            first = Math.min(first, Futures.await(outbox.send(partition, part)));
        }
        return first;
    }

    private List<List<Item>> inGroups() {
        List<List<Item>> groups = new ArrayList<>();
        int start = 0;
        long bytes = 0;
        for (int index = 0; index < items.size(); index++) {
            if (bytes >= PART_BYTES) {
                groups.add(items.subList(start, index));
                start = index;
                bytes = 0;
            }
            bytes += items.get(index).key().length() + items.get(index).value().length;
        }
        groups.add(items.subList(start, items.size()));
        return groups;
    }

    /** Returns the latest that is whole, or an empty one. */
    static Snapshot readLatest(Consumer<byte[], byte[]> consumer, TopicPartition partition) {
        consumer.assign(Set.of(partition));
        consumer.seekToBeginning(Set.of(partition));
        long end = requireNonNull(consumer.endOffsets(Set.of(partition)).get(partition));
        Map<UUID, List<Part>> begun = new HashMap<>();
        Snapshot latest = new Snapshot(0, List.of());
        while (consumer.position(partition) < end) {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(Clients.TIMEOUT);
            if (records.isEmpty() && consumer.position(partition) < end) {
                throw new StoreException("Kafka did not send " + partition.topic() + " in time");
            }
            for (ConsumerRecord<byte[], byte[]> record : records) {
                Part part = Framing.decode(record, Part::decode);
                List<Part> parts = begun.computeIfAbsent(part.id(), id -> new ArrayList<>());
                if (part.index() == parts.size()) {
                    parts.add(part);
                }
                if (parts.size() == part.count() && part.nextOffset() > latest.nextOffset()) {
                    latest = new Snapshot(
                            part.nextOffset(),
                            parts.stream()
                                    .flatMap(each -> each.items().stream())
                                    .toList());
                }
            }
        }
        return latest;
    }
}
