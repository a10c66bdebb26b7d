package dev.millrace.delivery.triggers.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toCollection;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.delivery.engine.SourceRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import software.amazon.event.ruler.GenericMachine;
import software.amazon.event.ruler.JsonRuleCompiler;
import software.amazon.event.ruler.MatchType;
import software.amazon.event.ruler.Patterns;

/** A mapping's filter patterns, of which a record must match one. Any thread may use it. */
public final class Filters {
    private static final String OR = "$or";
    private static final String DATA = "data";
    private static final String KEY = "partitionKey";

    // The matcher expands every combination of a pattern's alternatives.
    private static final int MAX_COMBINATIONS = 1000;
    private static final int MAX_RECORD_DEPTH = 100;
    private static final int MAX_RECORD_VALUES = 250_000;
    // For a record that nearly matches, it tries every combination of values and of the operators that they pass.
    private static final int MAX_TRIES = 250_000;

    private static final JsonFactory RECORDS = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_RECORD_DEPTH)
                    .build())
            .build();
    private static final ObjectMapper PATTERNS = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    private final FieldByField fieldByField = new FieldByField();
    private final Set<String> namedPaths = new HashSet<>();
    private double operatorCombinations = 1;

    // A rule is named by whether it looks at the data.
    private final GenericMachine<Boolean> machine = GenericMachine.<Boolean>builder()
            .withAdditionalNameStateReuse(true)
            .withStructuredMatching(true)
            .build();

    /** Throws IllegalArgumentException, with a message for the user, if a pattern is not valid. */
    public Filters(List<String> patterns) {
        for (String pattern : patterns) {
            try {
                if (combinationsOf(PATTERNS.readTree(pattern)) > MAX_COMBINATIONS) {
                    throw new IllegalArgumentException(
                            "Its $or lists make more than " + MAX_COMBINATIONS + " combinations");
                }
                JsonRuleCompiler.compile(pattern).forEach(this::add);
            } catch (IOException e) {
                throw new IllegalArgumentException(
                        e instanceof JacksonException json ? json.getOriginalMessage() : e.getMessage(), e);
            }
        }
    }

    /** Throws as the constructor does. */
    public static void check(List<String> patterns) {
        Filters unused = new Filters(patterns);
    }

    public boolean passes(SourceRecord record) {
        String data = UTF_8.decode(record.data().duplicate()).toString();
        Breadth breadth = breadthOf(data);
        if (breadth != null && breadth.values() > MAX_RECORD_VALUES) {
            // The function can pass over a record that it does not want, but cannot ask for one that was dropped.
            return true;
        }
        boolean isJson = breadth != null;

        String key = new String(EventRecord.quoted(record.key()), UTF_8);
        String event = "{\"" + KEY + "\":\"" + key + (isJson ? "\",\"" + DATA + "\":" + data + "}" : "\"}");
        try {
            if (breadth != null && breadth.combinations() * operatorCombinations > MAX_TRIES) {
                return fieldByField.matches(event);
            }
            List<Boolean> matches = machine.rulesForJSONEvent(event);
            return isJson ? !matches.isEmpty() : matches.contains(false);
        } catch (Exception e) {
            throw new IllegalStateException("Cannot filter the record " + record.sequenceNumber(), e);
        }
    }

    private void add(Map<String, List<Patterns>> rule) {
        Map<String, List<Patterns>> exact = new HashMap<>();
        rule.forEach((field, patterns) -> {
            if (!field.equals(KEY) && !field.equals(DATA) && !field.startsWith(DATA + ".")) {
                throw new IllegalArgumentException("A pattern can match data and partitionKey, and not " + field);
            }
            if (patterns.stream().anyMatch(pattern -> pattern.type().name().endsWith("WILDCARD"))) {
                throw new IllegalArgumentException("The operator wildcard is not supported");
            }
            exact.put(field, withLiteralNumbersAsText(patterns));
            for (int end = field.length(); end > 0; end = field.lastIndexOf('.', end - 1)) {
                namedPaths.add(field.substring(0, end));
            }
        });
        fieldByField.add(exact);
        operatorCombinations = Math.max(
                operatorCombinations,
                exact.values().stream()
                        .mapToDouble(Filters::mostThatOneValuePasses)
                        .reduce(1, (product, factor) -> product * factor));
        machine.addPatternRule(!Set.of(KEY).equals(rule.keySet()), exact);
    }

    /** A value equals at most one of the literals. */
    private static double mostThatOneValuePasses(List<Patterns> patterns) {
        long operators = patterns.stream()
                .filter(pattern -> pattern.type() != MatchType.EXACT)
                .count();
        return (double) Math.min(patterns.size(), operators + 1);
    }

    /** The compiler turns a literal number into a match of its value, and then one of its text. Lambda has only the second. */
    private static List<Patterns> withLiteralNumbersAsText(List<Patterns> patterns) {
        return IntStream.range(0, patterns.size())
                .filter(index -> index + 1 == patterns.size()
                        || patterns.get(index).type() != MatchType.NUMERIC_EQ
                        || patterns.get(index + 1).type() != MatchType.EXACT
                        || !patterns.get(index + 1).pattern().matches("-?\\d.*"))
                .mapToObj(patterns::get)
                .collect(toCollection(ArrayList::new));
    }

    private static double combinationsOf(JsonNode pattern) {
        return pattern.propertyStream()
                .mapToDouble(member -> member.getKey().equals(OR)
                        ? member.getValue()
                                .valueStream()
                                .mapToDouble(Filters::combinationsOf)
                                .sum()
                        : combinationsOf(member.getValue()))
                .reduce(1, (product, factor) -> product * Math.max(1, factor));
    }

    /** Returns null unless the text is one whole value. With more, a record could give itself another key. */
    private @Nullable Breadth breadthOf(String text) {
        try (JsonParser parser = RECORDS.createParser(text)) {
            Breadth breadth = parser.nextToken() == null ? null : Breadth.of(parser, DATA, namedPaths);
            return parser.nextToken() == null ? breadth : null;
        } catch (IOException notJson) {
            return null;
        }
    }
}
