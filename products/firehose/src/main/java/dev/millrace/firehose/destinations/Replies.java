package dev.millrace.firehose.destinations;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.millrace.base.json.Jackson;
import dev.millrace.outbound.http.HttpReply;
import dev.millrace.outbound.http.OutboundException;
import java.io.IOException;
import java.util.Optional;

/** Reads what destinations answer. */
public final class Replies {
    private Replies() {}

    /** Returns a missing node if the body is not JSON. */
    public static JsonNode documentOf(HttpReply reply) {
        try {
            return Jackson.mapper().readTree(reply.body());
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }

    /** Returns the kind of a failure to get any reply, or nothing for another failure. */
    public static Optional<OutboundException.Kind> kindOf(IOException failure) {
        return failure instanceof OutboundException known ? Optional.of(known.kind()) : Optional.empty();
    }
}
