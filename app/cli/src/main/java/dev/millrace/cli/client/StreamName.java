package dev.millrace.cli.client;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A stream as the user named it: by its name, or by its ARN. Calls take exactly one of the two. */
public record StreamName(String text) {
    @Nullable
    String name() {
        return isArn() ? null : text;
    }

    @Nullable
    String arn() {
        return isArn() ? text : null;
    }

    public Optional<String> region() {
        String[] parts = text.split(":", -1);
        return isArn() && parts.length > 3 ? Optional.of(parts[3]) : Optional.empty();
    }

    private boolean isArn() {
        return text.startsWith("arn:");
    }
}
