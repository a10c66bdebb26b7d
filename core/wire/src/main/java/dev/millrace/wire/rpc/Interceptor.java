package dev.millrace.wire.rpc;

import dev.millrace.wire.Resource;
import dev.millrace.wire.http.Response;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** Runs between a decoded call and its handler, and may refuse, delay or observe the call. It must not block. */
@FunctionalInterface
public interface Interceptor {
    /** Answers a call, usually by calling {@code proceed}. */
    CompletionStage<Response> intercept(Call call, Resource resource, Supplier<CompletionStage<Response>> proceed);
}
