package dev.millrace.companions.leases;

import static dev.millrace.wire.AwsException.validation;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.ExpectedAttributeValue;

/** A condition on an item. All clauses must hold. An absent item counts as one without attributes. */
record Condition(List<Clause> clauses) {
    static final Condition ALWAYS = new Condition(List.of());

    sealed interface Clause {
        boolean holdsFor(Map<String, AttributeValue> item);
    }

    record Exists(String attribute, boolean expected) implements Clause {
        @Override
        public boolean holdsFor(Map<String, AttributeValue> item) {
            return item.containsKey(attribute) == expected;
        }
    }

    record Equals(String attribute, AttributeValue value) implements Clause {
        @Override
        public boolean holdsFor(Map<String, AttributeValue> item) {
            return value.equals(item.get(attribute));
        }
    }

    /** Reads the legacy Expected parameter, which the KCL uses for leases. */
    static Condition expecting(Map<String, ExpectedAttributeValue> expected) {
        return new Condition(expected.entrySet().stream()
                .map(entry -> clause(entry.getKey(), entry.getValue()))
                .toList());
    }

    private static Clause clause(String attribute, ExpectedAttributeValue expected) {
        boolean exists = requireNonNullElse(expected.exists(), true);
        if (exists == (expected.value() == null)) {
            throw validation(
                    "Expected must give either a Value or Exists as false, for the attribute " + attribute + ".");
        }
        return exists ? new Equals(attribute, Attributes.canonical(expected.value())) : new Exists(attribute, false);
    }

    boolean holdsFor(Map<String, AttributeValue> item) {
        return clauses.stream().allMatch(clause -> clause.holdsFor(item));
    }
}
