package dev.millrace.wire;

import static java.util.Objects.requireNonNull;

import dev.millrace.base.Explained;
import java.util.Map;

/** An error as AWS reports it. Clients branch on the type, and retry by the type and the status. */
public final class AwsException extends RuntimeException implements Explained {
    private final int status;
    private final String type;
    private final transient Map<String, Object> members;

    public AwsException(int status, String type, String message) {
        this(status, type, message, Map.of());
    }

    private AwsException(int status, String type, String message, Map<String, Object> members) {
        // No stack trace: these are replies and not bugs, and a throttled stream produces many.
        super(message, null, false, false);
        this.status = status;
        this.type = type;
        this.members = members;
    }

    /** Returns this error with an additional member of its shape. The value must be of a type in the SDK's model. */
    public AwsException carrying(String member, Object value) {
        return new AwsException(status, type, getMessage(), Map.of(member, value));
    }

    public Map<String, Object> members() {
        return members;
    }

    /** The caller's mistake. AWS answers 400 for all of them, throttling and "not found" included. */
    public static AwsException client(String type, String message) {
        return new AwsException(400, type, message);
    }

    public static AwsException serialization(String message) {
        return client("SerializationException", message);
    }

    public static AwsException validation(String message) {
        return client("ValidationException", message);
    }

    public static AwsException internalFailure(String message) {
        return new AwsException(500, "InternalFailureException", message);
    }

    public int status() {
        return status;
    }

    public String type() {
        return type;
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }
}
