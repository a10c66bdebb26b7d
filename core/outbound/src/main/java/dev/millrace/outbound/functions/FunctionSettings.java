package dev.millrace.outbound.functions;

import java.net.URI;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The operator's addresses for functions.
 *
 * @param hosts by a function's name, its name and qualifier, or its ARN
 * @param lambdaEndpoint Lambda or a compatible service, for every other function
 */
public record FunctionSettings(
        Map<String, Host> hosts, @Nullable URI lambdaEndpoint) {
    /** Lambda's runtime emulator can crash if calls overlap. */
    public static final int DEFAULT_CONCURRENCY = 1;

    public static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);

    /** {@code url} takes Lambda's Invoke call. {@code role} is the ARN that a trigger's events name. */
    public record Host(
            URI url,
            int concurrency,
            Duration timeout,
            @Nullable String role) {}
}
