package dev.millrace.delivery.triggers.events;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import software.amazon.event.ruler.GenericMachine;
import software.amazon.event.ruler.Patterns;

/**
 * Matches each field of a rule by itself, so its time follows the sum of the fields' values and not their product. It
 * does not ask that the fields match in the same element of an array.
 */
final class FieldByField {
    // A rule of the machine is one field with its patterns, and is named by its number.
    private final GenericMachine<Integer> machine =
            GenericMachine.<Integer>builder().withStructuredMatching(true).build();
    private final Map<Map<String, List<Patterns>>, Integer> numbers = new HashMap<>();
    private final List<Set<Integer>> rules = new ArrayList<>();

    void add(Map<String, List<Patterns>> rule) {
        Set<Integer> fields = new HashSet<>();
        rule.forEach((field, patterns) -> fields.add(numbers.computeIfAbsent(Map.of(field, patterns), alone -> {
            machine.addPatternRule(numbers.size(), alone);
            return numbers.size();
        })));
        rules.add(fields);
    }

    boolean matches(String event) throws Exception {
        return rules.stream().anyMatch(new HashSet<>(machine.rulesForJSONEvent(event))::containsAll);
    }
}
