package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;
import static dev.millrace.wire.AwsException.validation;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.wire.AwsException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;

/** Splits one expression into tokens, and keeps a position among them. */
final class ExpressionTokenizer {
    private static final int MAX_BYTES = 4096;
    private static final Pattern TOKEN = Pattern.compile("[#:]?\\w+|\\S");

    private final String member;
    private final Deque<String> rest = new ArrayDeque<>();

    /** {@code member} is the expression's name in the request. */
    ExpressionTokenizer(String member, String expression) {
        this.member = member;
        if (expression.getBytes(UTF_8).length > MAX_BYTES) {
            throw invalid("it has more than " + MAX_BYTES + " bytes");
        }
        TOKEN.matcher(expression).results().forEach(token -> rest.add(token.group()));
    }

    boolean atEnd() {
        return rest.isEmpty();
    }

    /** Takes the next token if it is this one, in any case. */
    boolean skip(String token) {
        boolean found = token.equalsIgnoreCase(rest.peek());
        if (found) {
            rest.remove();
        }
        return found;
    }

    void expect(String token) {
        if (!skip(token)) {
            throw unexpected();
        }
    }

    String take(Pattern form) {
        if (atEnd() || !form.matcher(rest.element()).matches()) {
            throw unexpected();
        }
        return rest.remove();
    }

    /** A syntax error cannot be told apart from a part of DynamoDB's grammar that is not implemented. */
    AwsException unexpected() {
        return atEnd()
                ? invalid("it ends too early")
                : beyondLeases("\"" + rest.element() + "\" at this place in " + member);
    }

    AwsException invalid(String reason) {
        return validation("Invalid " + member + ": " + reason + ".");
    }
}
