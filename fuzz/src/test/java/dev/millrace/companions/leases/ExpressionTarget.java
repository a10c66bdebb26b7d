package dev.millrace.companions.leases;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.fuzz.Target;
import dev.millrace.wire.AwsException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/**
 * The input is a line with an expression, and then the text of the number {@code :n}. A condition means the same in
 * parentheses, and an update changes only the attributes that it says it touches.
 */
public final class ExpressionTarget implements Target {
    private static final Map<String, AttributeValue> ITEM =
            Map.of("leaseOwner", AttributeValue.fromS("worker"), "leaseCounter", AttributeValue.fromN("1"));

    @Override
    public boolean accepts(byte[] input) {
        List<String> lines = Target.lines(input, 2);
        String text = lines.get(0);
        AttributeValue number = AttributeValue.fromN(lines.get(1));
        unlessRefused(() -> Attributes.canonical(number)).ifPresent(canonical -> {
            assertThat(Attributes.canonical(canonical)).isEqualTo(canonical);
            assertThat(new BigDecimal(canonical.n())).isEqualByComparingTo(number.n());
        });

        Optional<Condition> condition = parse(text, number, parser -> parser.condition("Condition", text));
        condition.ifPresent(bare -> parse(text, number, parser -> parser.condition("Condition", "(" + text + ")"))
                .ifPresent(wrapped -> assertThat(wrapped).isEqualTo(bare)));

        Optional<Edits> update = parse(text, number, parser -> parser.update(text));
        update.ifPresent(edits -> {
            Map<String, AttributeValue> edited = edits.applyTo(ITEM);
            assertThat(edits.applyTo(edited)).isEqualTo(edited);
            Stream.concat(ITEM.keySet().stream(), edited.keySet().stream())
                    .filter(attribute -> !edits.touches(attribute))
                    .forEach(attribute -> assertThat(edited.get(attribute)).isEqualTo(ITEM.get(attribute)));
        });
        assertThat(condition.isPresent() && update.isPresent())
                .as("read both ways")
                .isFalse();
        return condition.isPresent() || update.isPresent();
    }

    /** A request must use all that it defines, so this defines only what the text seems to use. */
    private static <T> Optional<T> parse(String text, AttributeValue number, Function<Expressions, T> parsing) {
        Map<String, AttributeValue> values = new HashMap<>(Map.of(":n", number, ":s", AttributeValue.fromS("worker")));
        values.keySet().removeIf(placeholder -> !text.contains(placeholder));
        Map<String, String> names = text.contains("#o") ? Map.of("#o", "leaseOwner") : Map.of();
        return unlessRefused(() -> Expressions.parse(names, values, parsing));
    }

    private static <T> Optional<T> unlessRefused(Supplier<T> parsing) {
        try {
            return Optional.of(parsing.get());
        } catch (AwsException e) {
            assertThat(e.type()).isEqualTo("ValidationException");
            return Optional.empty();
        }
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts(
                "(#o = :s AND attribute_exists(leaseKey)) AND attribute_not_exists(x) AND leaseCounter = :n\n1.50e3",
                "SET #o = :s, leaseCounter = :n REMOVE checkpoint, x\n-0.001");
    }

    @Override
    public String words() {
        return "(((((((( )))))))) OR ADD <> [0] e2147483647 e-2147483647 00000000";
    }
}
