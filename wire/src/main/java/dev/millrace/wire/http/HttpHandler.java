package dev.millrace.wire.http;

import dev.millrace.wire.AwsException;
import java.util.concurrent.CompletionStage;

/** Answers requests. It is called on an event loop, and must not block. */
public interface HttpHandler {
    /** Starts to answer. Errors are responses: a stage that fails closes the connection. */
    CompletionStage<Response> handle(Request request);

    /** Words an error in the way that the sender of this request will understand. */
    Response refuse(Request request, AwsException error);
}
