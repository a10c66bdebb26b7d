package dev.millrace.companions.leases;

import static dev.millrace.wire.AwsException.validation;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/**
 * Parses the expressions of one request, in as much of DynamoDB's grammar as the KCL and its libraries write.
 *
 * <pre>
 * condition = clause {"AND" clause}
 * clause    = "(" condition ")" | "attribute_exists(" name ")" | "attribute_not_exists(" name ")" | name "=" :value
 * update    = {"SET" name "=" :value {"," name "=" :value} | "REMOVE" name {"," name}}
 * </pre>
 */
final class Expressions {
    private static final int MAX_NESTING = 16;
    private static final Pattern NAME = Pattern.compile("#\\w+|[A-Za-z]\\w*");
    private static final Pattern VALUE = Pattern.compile(":\\w+");

    private final Map<String, String> names;
    private final Map<String, AttributeValue> values;
    private final Set<String> unused = new HashSet<>();

    private Expressions(Map<String, String> names, Map<String, AttributeValue> values) {
        this.names = names;
        this.values = Attributes.canonical(values);
        unused.addAll(names.keySet());
        unused.addAll(values.keySet());
    }

    /** Runs {@code parsing}, which must use every name and value. */
    static <T> T parse(
            Map<String, String> names, Map<String, AttributeValue> values, Function<Expressions, T> parsing) {
        Expressions expressions = new Expressions(names, values);
        T parsed = parsing.apply(expressions);
        if (!expressions.unused.isEmpty()) {
            throw validation(
                    "No expression uses " + Collections.min(expressions.unused) + ", which the request defines.");
        }
        return parsed;
    }

    Condition condition(String member, @Nullable String expression) {
        if (expression == null) {
            return Condition.ALWAYS;
        }
        ExpressionTokenizer tokens = new ExpressionTokenizer(member, expression);
        List<Condition.Clause> clauses = clauses(tokens, 0);
        if (!tokens.atEnd()) {
            throw tokens.unexpected();
        }
        return new Condition(clauses);
    }

    Edits update(String expression) {
        ExpressionTokenizer tokens = new ExpressionTokenizer("UpdateExpression", expression);
        Edits edits = new Edits();
        do {
            boolean removing = tokens.skip("REMOVE");
            if (!removing) {
                tokens.expect("SET");
            }
            do {
                String attribute = name(tokens);
                if (removing) {
                    edits.remove(attribute);
                } else {
                    tokens.expect("=");
                    edits.set(attribute, value(tokens));
                }
            } while (tokens.skip(","));
        } while (!tokens.atEnd());
        return edits;
    }

    private List<Condition.Clause> clauses(ExpressionTokenizer tokens, int nesting) {
        if (nesting > MAX_NESTING) {
            throw tokens.invalid("parentheses may be nested at most " + MAX_NESTING + " deep");
        }
        List<Condition.Clause> clauses = new ArrayList<>();
        do {
            if (tokens.skip("(")) {
                clauses.addAll(clauses(tokens, nesting + 1));
                tokens.expect(")");
            } else {
                clauses.add(clause(tokens));
            }
        } while (tokens.skip("AND"));
        return clauses;
    }

    private Condition.Clause clause(ExpressionTokenizer tokens) {
        boolean exists = tokens.skip("attribute_exists");
        if (exists || tokens.skip("attribute_not_exists")) {
            tokens.expect("(");
            String attribute = name(tokens);
            tokens.expect(")");
            return new Condition.Exists(attribute, exists);
        }
        String attribute = name(tokens);
        tokens.expect("=");
        return new Condition.Equals(attribute, value(tokens));
    }

    private String name(ExpressionTokenizer tokens) {
        String token = tokens.take(NAME);
        return token.startsWith("#") ? lookUp(token, names, tokens) : token;
    }

    private AttributeValue value(ExpressionTokenizer tokens) {
        return lookUp(tokens.take(VALUE), values, tokens);
    }

    private <T> T lookUp(String placeholder, Map<String, T> definitions, ExpressionTokenizer tokens) {
        T defined = definitions.get(placeholder);
        if (defined == null) {
            throw tokens.invalid(placeholder + " is not defined");
        }
        unused.remove(placeholder);
        return defined;
    }
}
