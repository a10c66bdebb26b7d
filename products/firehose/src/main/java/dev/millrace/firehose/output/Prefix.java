package dev.millrace.firehose.output;

import static java.util.stream.Collectors.toSet;

import dev.millrace.base.Digests;
import dev.millrace.delivery.keys.Template;
import dev.millrace.firehose.model.FirehoseErrors;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.regex.Pattern;

/** The start of an object's key, with Firehose's {@code !{namespace:value}} expressions. */
public final class Prefix {
    public static final String FROM_QUERY = "partitionKeyFromQuery";
    public static final String FROM_LAMBDA = "partitionKeyFromLambda";
    static final int MAX_CHARS = 512;

    private static final String TIMESTAMP = "timestamp";
    private static final String ERROR_TYPE = "firehose:error-output-type";
    private static final String RANDOM = "firehose:random-string";
    private static final int RANDOM_CHARS = 11;

    private static final Pattern EXPRESSION = Pattern.compile("!\\{([^}]*)}");

    private final Template template;

    private Prefix(Template template) {
        this.template = template;
    }

    /** Throws AWS's error for an invalid prefix. {@code member} names the setting in that error. */
    public static Prefix parse(String text, String member) {
        FirehoseErrors.require(!text.contains(Template.MARK), member + " must not contain the character U+0000");
        Template template = Template.parse(text, EXPRESSION);
        template.placeholders().forEach(expression -> validate(expression, member));
        template.unclosed().ifPresent(rest -> {
            throw FirehoseErrors.invalid(member + " has an expression that is not closed: " + rest);
        });
        return new Prefix(template);
    }

    /** Reads what {@link #bind} returned. */
    static Prefix ofBound(String bound) {
        return new Prefix(Template.ofBound(bound));
    }

    public boolean hasExpressions() {
        return !template.placeholders().isEmpty();
    }

    public boolean hasPartitionKeys() {
        return !keysOf(FROM_QUERY).isEmpty() || !keysOf(FROM_LAMBDA).isEmpty();
    }

    public Set<String> keysOf(String namespace) {
        return template.placeholders().stream()
                .filter(expression -> expression.startsWith(namespace + ":"))
                .map(expression -> expression.substring(namespace.length() + 1))
                .collect(toSet());
    }

    boolean hasErrorType() {
        return template.placeholders().contains(ERROR_TYPE);
    }

    /**
     * Fills in the partition keys, and keeps the other expressions. The result is a stored format.
     *
     * @param values gives the value of a namespace's key, which must have no control characters
     */
    public String bind(BinaryOperator<String> values) {
        return template.bind("partitionKey", expression -> {
            int colon = expression.indexOf(':');
            return values.apply(expression.substring(0, colon), expression.substring(colon + 1));
        });
    }

    /** Fills in the rest, once the partition keys are bound. The same seed gives the same random strings. */
    String evaluate(ZonedDateTime time, String errorType, String seed) {
        return template.render((expression, index) -> switch (expression) {
            case ERROR_TYPE -> errorType;
            // A replay must find the keys of a stored batch, so this numbering cannot change.
            case RANDOM ->
                Digests.uuidOf(seed + "/" + (2 * index + 1)).toString().substring(0, RANDOM_CHARS);
            default -> formatterOf(expression).format(time);
        });
    }

    private static void validate(String expression, String member) {
        String invalid = member + " has the invalid expression !{" + expression + "}: ";
        if (expression.startsWith(TIMESTAMP + ":") && expression.length() > TIMESTAMP.length() + 1) {
            // A padded field fails only on the dates when it is too long, and the JDK cannot parse some padded
            // patterns.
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
    }

    private static DateTimeFormatter formatterOf(String expression) {
        return DateTimeFormatter.ofPattern(expression.substring(TIMESTAMP.length() + 1), Locale.US);
    }
}
