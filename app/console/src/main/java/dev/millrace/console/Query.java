package dev.millrace.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.access.Actor;
import dev.millrace.base.Scope;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Request;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The parameters of a console request. An invalid parameter is answered with a client error. */
record Query(Map<String, List<String>> parameters) {
    private static final int MAX_PARAMETERS = 16;

    static Query inAddressOf(Request request) {
        return decode(request.uri(), true);
    }

    /** Reads the parameters from the body. Call this before the request's handler returns. */
    static Query inBodyOf(Request request) {
        return decode(request.body().toString(UTF_8), false);
    }

    private static Query decode(String text, boolean hasPath) {
        try {
            return new Query(new QueryStringDecoder(text, UTF_8, hasPath, MAX_PARAMETERS).parameters());
        } catch (IllegalArgumentException e) {
            throw AwsException.validation("The parameters are not URL-encoded.");
        }
    }

    Optional<String> find(String name) {
        return parameters.getOrDefault(name, List.of()).stream()
                .filter(value -> !value.isEmpty())
                .findFirst();
    }

    String text(String name) {
        return parsed(name, text -> text);
    }

    /** Parses a parameter. {@code parser} throws IllegalArgumentException for an invalid value. */
    <T> T parsed(String name, Function<String, T> parser) {
        try {
            return parser.apply(
                    find(name).orElseThrow(() -> AwsException.validation("The parameter " + name + " is required.")));
        } catch (IllegalArgumentException e) {
            throw AwsException.validation("The parameter " + name + " is not valid.");
        }
    }

    Scope scopeOf(Actor caller) {
        return parsed("region", region -> new Scope(caller.account(), region));
    }

    StreamArn streamOf(Actor caller) {
        return new StreamArn(scopeOf(caller), text("stream"));
    }
}
