package dev.millrace.acceptance.harness;

import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import software.amazon.awssdk.core.SdkRequest;

/** The operations of a service, as its SDK client has them. */
public final class SdkOperations {
    private SdkOperations() {}

    /** An operation may have several. */
    public static Stream<Method> methodsOf(Class<?> client) {
        return Stream.of(client.getDeclaredMethods())
                .filter(method -> method.getParameterCount() > 0
                        && SdkRequest.class.isAssignableFrom(method.getParameterTypes()[0]));
    }

    public static List<String> namesOf(Class<?> client) {
        return methodsOf(client)
                .map(method -> method.getParameterTypes()[0].getSimpleName().replaceFirst("Request$", ""))
                .distinct()
                .toList();
    }
}
