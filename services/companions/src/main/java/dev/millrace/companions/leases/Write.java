package dev.millrace.companions.leases;

import static dev.millrace.wire.AwsException.validation;

import dev.millrace.store.Transaction;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** One conditional write of one item, from a call of its own or from a transaction. */
record Write(
        TableArn table,
        Function<Table, String> key,
        Condition condition,
        @Nullable Effect effect) {

    /** Makes the new item from the old. An item without attributes is an absent one. */
    interface Effect {
        Map<String, AttributeValue> apply(Table table, Map<String, AttributeValue> old);
    }

    /** {@code after} means nothing unless the condition {@code held}. */
    record Outcome(String key, boolean held, Map<String, AttributeValue> before, Map<String, AttributeValue> after) {}

    static Write put(TableArn arn, Map<String, AttributeValue> item, Condition condition) {
        Map<String, AttributeValue> checked = Attributes.canonical(item);
        return new Write(arn, table -> table.keyOf(checked), condition, (table, old) -> checked);
    }

    /** Creates the item if it is absent. */
    static Write update(TableArn arn, Map<String, AttributeValue> key, Edits edits, Condition condition) {
        return new Write(arn, table -> table.key(key), condition, (table, old) -> {
            if (edits.touches(table.keyAttribute())) {
                throw validation(
                        "Cannot update attribute " + table.keyAttribute() + ". This attribute is part of the key");
            }
            return Attributes.canonical(edits.applyTo(old.isEmpty() ? key : old));
        });
    }

    static Write delete(TableArn arn, Map<String, AttributeValue> key, Condition condition) {
        return new Write(arn, table -> table.key(key), condition, (table, old) -> Map.of());
    }

    static Write check(TableArn arn, Map<String, AttributeValue> key, Condition condition) {
        return new Write(arn, table -> table.key(key), condition, null);
    }

    /** Adds the write to the transaction if the condition holds, and makes the transaction depend on what was read. */
    Outcome stage(LeaseStore store, Transaction transaction) {
        LeaseStore.Found found = store.require(table, transaction);
        String itemKey = key.apply(found.table());
        Map<String, AttributeValue> before = store.item(found, itemKey, transaction);
        boolean held = condition.holdsFor(before);
        if (!held || effect == null) {
            return new Outcome(itemKey, held, before, before);
        }
        Map<String, AttributeValue> after = effect.apply(found.table(), before);
        found.table().checkIndexKeys(after);
        store.putItem(found, itemKey, after, transaction);
        return new Outcome(itemKey, true, before, after);
    }
}
