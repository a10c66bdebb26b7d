package dev.millrace.companions.leases;

import static dev.millrace.wire.AwsException.validation;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.ProvisionedThroughput;

/**
 * A lease table's stored description.
 *
 * @param id tells the table from an earlier one of the same name
 * @param keyAttribute the partition key, which is a string. There is no sort key.
 * @param capacity is only reported. It is null for a table that is paid by request.
 * @param pointInTimeRecovery is only reported
 */
record Table(
        String id,
        long createdMillis,
        String keyAttribute,
        @Nullable Capacity capacity,
        SortedMap<String, String> tags,
        List<Index> indexes,
        boolean deletionProtection,
        boolean pointInTimeRecovery) {

    private static final int MAX_KEY_BYTES = 2048;

    record Capacity(long reads, long writes) {
        static @Nullable Capacity of(@Nullable ProvisionedThroughput given) {
            return given == null ? null : new Capacity(given.readCapacityUnits(), given.writeCapacityUnits());
        }
    }

    /** Finds the keys of the items that have a given string as {@code attribute}. Nothing is stored for it. */
    record Index(String name, String attribute, @Nullable Capacity capacity) {}

    Optional<Index> index(String name) {
        return indexes.stream().filter(index -> index.name().equals(name)).findAny();
    }

    Table with(Index added) {
        List<Index> all = Stream.concat(indexes.stream(), Stream.of(added)).toList();
        return new Table(id, createdMillis, keyAttribute, capacity, tags, all, deletionProtection, pointInTimeRecovery);
    }

    Table withDeletionProtection(boolean enabled) {
        return new Table(id, createdMillis, keyAttribute, capacity, tags, indexes, enabled, pointInTimeRecovery);
    }

    Table withPointInTimeRecovery(boolean enabled) {
        return new Table(id, createdMillis, keyAttribute, capacity, tags, indexes, deletionProtection, enabled);
    }

    /** Reads a request's key, which may hold nothing else. */
    String key(Map<String, AttributeValue> key) {
        if (!key.keySet().equals(Set.of(keyAttribute))) {
            throw validation("The provided key element does not match the schema: the key is " + keyAttribute + ".");
        }
        return keyOf(key);
    }

    String keyOf(Map<String, AttributeValue> item) {
        return keyText(item, keyAttribute);
    }

    void checkIndexKeys(Map<String, AttributeValue> item) {
        for (Index index : indexes) {
            if (item.containsKey(index.attribute())) {
                keyText(item, index.attribute());
            }
        }
    }

    private static String keyText(Map<String, AttributeValue> item, String attribute) {
        AttributeValue value = item.get(attribute);
        String text = value == null || value.type() != AttributeValue.Type.S ? "" : value.s();
        if (!Attributes.isName(text, MAX_KEY_BYTES)) {
            throw validation(
                    "The key %s must be a string of 1 to %d bytes of UTF-8.".formatted(attribute, MAX_KEY_BYTES));
        }
        return text;
    }
}
