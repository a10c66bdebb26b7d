package dev.millrace.acceptance.harness;

import static org.assertj.core.api.Assertions.assertThat;

import software.amazon.awssdk.core.interceptor.Context;
import software.amazon.awssdk.core.interceptor.ExecutionAttributes;
import software.amazon.awssdk.core.interceptor.ExecutionInterceptor;

/**
 * Stops every SDK client of these tests from calling another machine. Some members, such as StreamId, make the SDK
 * discard its endpoint and address AWS. The SDK finds this class through {@code execution.interceptors}.
 */
public final class LoopbackOnly implements ExecutionInterceptor {
    @Override
    public void beforeTransmission(Context.BeforeTransmission context, ExecutionAttributes attributes) {
        assertThat(context.httpRequest().host()).isIn("127.0.0.1", "localhost");
    }
}
