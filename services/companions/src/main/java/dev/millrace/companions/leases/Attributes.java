package dev.millrace.companions.leases;

import static dev.millrace.wire.AwsException.validation;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.wire.model.Shapes;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** Validates attribute values, and normalizes them so that equal values are {@code equals}. */
final class Attributes {
    private static final int MAX_DEPTH = 16;
    private static final int MAX_NAME_BYTES = 255;
    private static final int MAX_DIGITS = 38;
    private static final int MIN_EXPONENT = -130;
    private static final int MAX_EXPONENT = 125;

    // Parsing takes quadratic time. Any number within the limits above can be written out in less.
    private static final int MAX_NUMBER_CHARACTERS = 256;

    private Attributes() {}

    static Map<String, AttributeValue> canonical(Map<String, AttributeValue> attributes) {
        return canonical(attributes, 1);
    }

    static AttributeValue canonical(AttributeValue value) {
        return canonical(value, 1);
    }

    /** Whether text can be a name or a key. Half a surrogate pair would not survive being stored. */
    static boolean isName(String text, int maxBytes) {
        return !text.isEmpty() && UTF_8.newEncoder().canEncode(text) && text.getBytes(UTF_8).length <= maxBytes;
    }

    static AttributeValue sum(AttributeValue first, AttributeValue second) {
        return number(new BigDecimal(first.n()).add(new BigDecimal(second.n())));
    }

    /** Counts the value and all that it contains. */
    static int count(AttributeValue value) {
        return 1
                + value.ss().size()
                + Stream.concat(value.l().stream(), value.m().values().stream())
                        .mapToInt(Attributes::count)
                        .sum();
    }

    private static Map<String, AttributeValue> canonical(Map<String, AttributeValue> attributes, int depth) {
        Map<String, AttributeValue> checked = new TreeMap<>();
        attributes.forEach((name, value) -> checked.put(checkedName(name), canonical(value, depth)));
        return checked;
    }

    private static AttributeValue canonical(AttributeValue value, int depth) {
        if (depth > MAX_DEPTH) {
            throw validation("Attribute values may be nested at most " + MAX_DEPTH + " deep.");
        }
        if (Shapes.membersSet(value).size() != 1) {
            throw validation("An AttributeValue must contain exactly one of the supported datatypes.");
        }
        return switch (value.type()) {
            case N -> number(parse(value.n()));
            case SS -> set(value.ss());
            case M -> AttributeValue.fromM(canonical(value.m(), depth + 1));
            case L ->
                AttributeValue.fromL(value.l().stream()
                        .map(element -> canonical(element, depth + 1))
                        .toList());
            default -> value;
        };
    }

    private static String checkedName(String name) {
        if (!isName(name, MAX_NAME_BYTES)) {
            throw validation("An attribute's name has 1 to " + MAX_NAME_BYTES + " bytes of UTF-8.");
        }
        return name;
    }

    private static BigDecimal parse(String text) {
        if (text.length() > MAX_NUMBER_CHARACTERS) {
            throw validation("A number has at most " + MAX_NUMBER_CHARACTERS + " characters.");
        }
        try {
            return new BigDecimal(text);
        } catch (NumberFormatException e) {
            throw validation("The parameter cannot be converted to a numeric value: " + text);
        }
    }

    private static AttributeValue number(BigDecimal number) {
        long exponent = number.signum() == 0 ? 0 : number.precision() - 1L - number.scale();
        if (exponent < MIN_EXPONENT || exponent > MAX_EXPONENT) {
            throw validation("A number's exponent must be from %d to %d.".formatted(MIN_EXPONENT, MAX_EXPONENT));
        }
        BigDecimal shortest = number.stripTrailingZeros();
        if (shortest.precision() > MAX_DIGITS) {
            throw validation("A number has at most " + MAX_DIGITS + " significant digits.");
        }
        return AttributeValue.fromN(shortest.toPlainString());
    }

    private static AttributeValue set(List<String> members) {
        List<String> distinct = members.stream().distinct().sorted().toList();
        if (distinct.isEmpty() || distinct.size() < members.size()) {
            throw validation("A string set may not be empty, nor contain duplicates.");
        }
        return AttributeValue.fromSs(distinct);
    }
}
