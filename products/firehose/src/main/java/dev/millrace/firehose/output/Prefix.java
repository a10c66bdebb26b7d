package dev.millrace.firehose.output;

import static java.util.stream.Collectors.toSet;

import dev.millrace.firehose.model.FirehoseErrors;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The start of an object's key, with Firehose's {@code !{namespace:value}} expressions. */
public final class Prefix {
    public static final String FROM_QUERY = "partitionKeyFromQuery";
    public static final String FROM_LAMBDA = "partitionKeyFromLambda";
    static final int MAX_CHARS = 512;

    private static final String TIMESTAMP = "timestamp";
    private static final String ERROR_TYPE = "firehose:error-output-type";
    private static final String RANDOM = "firehose:random-string";
    private static final int RANDOM_CHARS = 11;

    // No key can hold this character, so text from a record can never become an expression.
    private static final String SEPARATOR = "\0";

    // Text and expressions take turns, and text comes first and last.
    private final List<String> pieces;

    private Prefix(List<String> pieces) {
        this.pieces = pieces;
    }

    /** {@code member} is its name in an error. */
    public static Prefix parse(String text, String member) {
        FirehoseErrors.require(!text.contains(SEPARATOR), member + " must not contain the character U+0000");
        List<String> pieces = new ArrayList<>();
        int at = 0;
        for (int open; (open = text.indexOf("!{", at)) >= 0; ) {
            int close = text.indexOf('}', open);
            FirehoseErrors.require(
                    close > 0, member + " has an expression that is not closed: " + text.substring(open));
            pieces.add(text.substring(at, open));
            pieces.add(checked(text.substring(open + 2, close), member));
            at = close + 1;
        }
        pieces.add(text.substring(at));
        return new Prefix(pieces);
    }

    /** Reads what {@link #bind} wrote. */
    static Prefix ofBound(String bound) {
        return new Prefix(List.of(bound.split(SEPARATOR, -1)));
    }

    public boolean hasExpressions() {
        return pieces.size() > 1;
    }

    public boolean hasPartitionKeys() {
        return !keysOf(FROM_QUERY).isEmpty() || !keysOf(FROM_LAMBDA).isEmpty();
    }

    public Set<String> keysOf(String namespace) {
        return expressions()
                .filter(expression -> expression.startsWith(namespace + ":"))
                .map(expression -> expression.substring(namespace.length() + 1))
                .collect(toSet());
    }

    boolean hasErrorType() {
        return expressions().anyMatch(ERROR_TYPE::equals);
    }

    /**
     * Fills in the partition keys, and returns the result in a form that is part of a stored format.
     *
     * @param values gives the value of a namespace's key, which must have no control characters
     */
    public String bind(BinaryOperator<String> values) {
        StringBuilder bound = new StringBuilder(pieces.get(0));
        for (int index = 1; index < pieces.size(); index += 2) {
            String expression = pieces.get(index);
            int colon = expression.indexOf(':');
            bound.append(
                            expression.startsWith("partitionKey")
                                    ? values.apply(expression.substring(0, colon), expression.substring(colon + 1))
                                    : SEPARATOR + expression + SEPARATOR)
                    .append(pieces.get(index + 1));
        }
        return bound.toString();
    }

    /** The same seed gives the same random strings. It must have no partition keys left. */
    String evaluate(ZonedDateTime time, String errorType, String seed) {
        StringBuilder text = new StringBuilder();
        for (int index = 0; index < pieces.size(); index++) {
            String piece = pieces.get(index);
            if (index % 2 == 0) {
                text.append(piece);
            } else {
                text.append(
                        switch (piece) {
                            case ERROR_TYPE -> errorType;
                            case RANDOM ->
                                ObjectNames.uuidOf(seed + "/" + index)
                                        .toString()
                                        .substring(0, RANDOM_CHARS);
                            default -> formatterOf(piece).format(time);
                        });
            }
        }
        return text.toString();
    }

    private Stream<String> expressions() {
        return IntStream.range(0, pieces.size() / 2).mapToObj(index -> pieces.get(2 * index + 1));
    }

    private static String checked(String expression, String member) {
        String invalid = member + " has the invalid expression !{" + expression + "}: ";
        if (expression.startsWith(TIMESTAMP + ":") && expression.length() > TIMESTAMP.length() + 1) {
            // A field that outgrows its padding would fail only at that time, and the JDK cannot even read some.
            FirehoseErrors.require(
                    !expression
                            .substring(TIMESTAMP.length())
                            .replaceAll("'[^']*'", "")
                            .contains("p"),
                    invalid + "padding with p is not supported");
            try {
                formatterOf(expression).formatTo(Instant.EPOCH.atZone(ZoneOffset.UTC), new StringBuilder());
            } catch (IllegalArgumentException | DateTimeException e) {
                throw FirehoseErrors.invalid(invalid + e.getMessage());
            }
        } else {
            FirehoseErrors.require(
                    expression.equals(ERROR_TYPE)
                            || expression.equals(RANDOM)
                            || expression.matches("(" + FROM_QUERY + "|" + FROM_LAMBDA + "):[^{]+"),
                    invalid + "it must be timestamp:PATTERN, " + ERROR_TYPE + ", " + RANDOM + ", " + FROM_QUERY
                            + ":KEY or " + FROM_LAMBDA + ":KEY");
        }
        return expression;
    }

    private static DateTimeFormatter formatterOf(String expression) {
        return DateTimeFormatter.ofPattern(expression.substring(TIMESTAMP.length() + 1), Locale.US);
    }
}
