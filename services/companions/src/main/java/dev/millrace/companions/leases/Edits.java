package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;
import static dev.millrace.wire.AwsException.validation;
import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeAction;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.AttributeValueUpdate;

/** What an update does to an item's attributes. Each attribute is edited at most once. */
final class Edits {
    private final Map<String, Edit> byAttribute = new HashMap<>();

    /** Null stands for an absent attribute. */
    private interface Edit {
        @Nullable
        AttributeValue apply(@Nullable AttributeValue old);
    }

    /** Reads the legacy AttributeUpdates parameter, which the KCL uses for leases. */
    static Edits of(Map<String, AttributeValueUpdate> updates) {
        Edits edits = new Edits();
        updates.forEach((attribute, update) -> {
            AttributeAction action = requireNonNullElse(update.action(), AttributeAction.PUT);
            if (action == AttributeAction.DELETE) {
                if (update.value() != null) {
                    throw beyondLeases("DELETE of a set's members");
                }
                edits.remove(attribute);
            } else if (update.value() == null) {
                throw validation("Only DELETE is allowed without a Value, for the attribute " + attribute + ".");
            } else if (action == AttributeAction.ADD) {
                edits.add(attribute, Attributes.canonical(update.value()));
            } else {
                edits.set(attribute, Attributes.canonical(update.value()));
            }
        });
        return edits;
    }

    void set(String attribute, AttributeValue value) {
        edit(attribute, old -> value);
    }

    void remove(String attribute) {
        edit(attribute, old -> null);
    }

    private void add(String attribute, AttributeValue amount) {
        if (amount.n() == null) {
            throw beyondLeases("ADD of anything but a number");
        }
        edit(attribute, old -> {
            if (old != null && old.n() == null) {
                throw validation("Type mismatch for attribute to update: " + attribute + " is not a number.");
            }
            return old == null ? amount : Attributes.sum(old, amount);
        });
    }

    private void edit(String attribute, Edit edit) {
        if (byAttribute.put(attribute, edit) != null) {
            throw validation("The attribute " + attribute + " is updated twice.");
        }
    }

    boolean touches(String attribute) {
        return byAttribute.containsKey(attribute);
    }

    Map<String, AttributeValue> applyTo(Map<String, AttributeValue> item) {
        Map<String, AttributeValue> edited = new TreeMap<>(item);
        byAttribute.forEach((attribute, edit) -> edited.compute(attribute, (name, old) -> edit.apply(old)));
        return edited;
    }
}
