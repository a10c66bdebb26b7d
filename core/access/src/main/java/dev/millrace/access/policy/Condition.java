package dev.millrace.access.policy;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** One operator of a statement's Condition, on one key. */
interface Condition {
    boolean holdsFor(AuthorizationRequest request);

    /** Parses a Condition block. The block holds only if all the returned conditions hold. */
    static List<Condition> allOf(JsonNode block, boolean hasVariables) {
        Elements.require(block.isMissingNode() || block.isObject(), "Condition must be an object");
        List<Condition> conditions = new ArrayList<>();
        block.forEachEntry((operator, byKey) -> {
            Elements.require(byKey.isObject() && !byKey.isEmpty(), operator + " must be an object of condition keys");
            byKey.forEachEntry((key, values) -> conditions.add(
                    of(operator, ConditionKeys.checked(key), Elements.texts(values, key), hasVariables)));
        });
        return conditions;
    }

    private static Condition of(String operator, String key, List<String> values, boolean hasVariables) {
        if (operator.equals("Null")) {
            List<Boolean> absent = values.stream()
                    .map(value -> Operators.flagOf(operator, value))
                    .toList();
            return request -> absent.contains(request.valuesOf(key).isEmpty());
        }
        boolean ifExists = operator.endsWith("IfExists");
        String name = operator.replaceFirst("^(ForAllValues|ForAnyValue):", "").replaceFirst("IfExists$", "");
        boolean negated = Operators.isNegated(name);
        List<BiPredicate<String, AuthorizationRequest>> tests = values.stream()
                .map(value -> Operators.testOf(name, value, hasVariables))
                .toList();
        // The effect is that a negated operator holds for an absent key, and any other operator does not.
        boolean forAll = operator.startsWith("ForAllValues:") || (negated && !operator.startsWith("ForAnyValue:"));
        return request -> {
            List<String> actual = request.valuesOf(key);
            Predicate<String> passes = value -> tests.stream().anyMatch(test -> test.test(value, request)) != negated;
            return (ifExists && actual.isEmpty())
                    || (forAll
                            ? actual.stream().allMatch(passes)
                            : actual.stream().anyMatch(passes));
        };
    }
}
