package dev.millrace.wire.rpc;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.Resource;
import dev.millrace.wire.http.Response;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** Refuses a call on another account's resource, as AWS does when no policy shares it. */
public final class SameAccountOnly implements Interceptor {
    @Override
    public CompletionStage<Response> intercept(
            Call call, String action, Resource resource, Supplier<CompletionStage<Response>> proceed) {
        if (!resource.arn().scope().account().equals(call.caller().scope().account())) {
            throw AwsException.client(
                    "AccessDeniedException",
                    "User: %s is not authorized to perform: %s on resource: %s because no resource-based policy allows the %s action"
                            .formatted(call.caller().arn(), action, resource.arn(), action));
        }
        return proceed.get();
    }
}
