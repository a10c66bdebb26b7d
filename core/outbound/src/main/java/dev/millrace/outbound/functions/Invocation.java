package dev.millrace.outbound.functions;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.base.Reason;
import dev.millrace.base.json.Jackson;
import dev.millrace.outbound.http.HttpReply;
import dev.millrace.outbound.http.OutboundException;
import java.io.IOException;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The result of invoking a function.
 *
 * @param payload the function's response; empty after a failure
 * @param problem why it failed
 */
@SuppressWarnings("ArrayRecordComponent") // Payloads are neither copied nor compared.
public record Invocation(Outcome outcome, byte[] payload, Reason problem) {
    private static final Pattern TIMEOUT_TEXT = Pattern.compile("Task timed out after [\\d.]+ seconds");
    private static final Set<String> ERROR_MEMBERS = Set.of("errorMessage", "errorType");

    public enum Outcome {
        RETURNED,
        /** It ran, and threw, crashed, timed out or returned too much. */
        FAILED,
        NOT_FOUND,
        THROTTLED,
        /** It could not be called, for any other reason. */
        UNREACHABLE
    }

    /** Lambda reports a function's error in a header. Emulators may omit that header, so their bodies are checked too. */
    static Invocation of(HttpReply reply, boolean trustsHeader) {
        Outcome outcome = switch (reply.status()) {
            case 200 ->
                reply.header("x-amz-function-error").isPresent() || (!trustsHeader && looksLikeError(reply))
                        ? Outcome.FAILED
                        : Outcome.RETURNED;
            case 404 -> Outcome.NOT_FOUND;
            case 429 -> Outcome.THROTTLED;
            // An emulator answers 502 when the function crashes. Lambda does so for its own network or KMS errors.
            case 502 -> trustsHeader ? Outcome.UNREACHABLE : Outcome.FAILED;
            default -> Outcome.UNREACHABLE;
        };
        if (outcome == Outcome.RETURNED) {
            return new Invocation(outcome, reply.body(), Reason.of(""));
        }
        Reason problem =
                reply.status() == 200 ? Reason.of("It returned an error").quoting(reply.excerpt()) : reply.reason("It");
        return new Invocation(outcome, new byte[0], problem);
    }

    static Invocation of(IOException failure) {
        boolean ran = failure instanceof OutboundException known
                && (known.kind() == OutboundException.Kind.TIMEOUT
                        || known.kind() == OutboundException.Kind.REPLY_TOO_LARGE);
        return new Invocation(ran ? Outcome.FAILED : Outcome.UNREACHABLE, new byte[0], Reason.of(failure));
    }

    private static boolean looksLikeError(HttpReply reply) {
        try (JsonParser parser = Jackson.RECORD_FACTORY.createParser(reply.body())) {
            if (parser.nextToken() == JsonToken.START_OBJECT) {
                for (String name; (name = parser.nextFieldName()) != null; parser.skipChildren()) {
                    if (parser.nextToken() != JsonToken.VALUE_NULL && ERROR_MEMBERS.contains(name)) {
                        return true;
                    }
                }
            }
            return false;
        } catch (IOException notJson) {
            return TIMEOUT_TEXT.matcher(reply.excerpt()).find();
        }
    }
}
