package dev.millrace.wire.model;

import dev.millrace.wire.AwsException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Collects the constraint violations of one request into AWS's ValidationException. */
public final class Violations {
    // AWS echoes every violation and value. These limits keep the answer to a huge request small.
    private static final int MAX_LISTED = 100;
    private static final int MAX_ECHOED_CHARS = 4096;

    private final List<String> listed = new ArrayList<>(0);
    private final boolean echoes;
    private int count;

    public Violations() {
        this(true);
    }

    /** {@code echoes} is whether the message quotes the values. */
    Violations(boolean echoes) {
        this.echoes = echoes;
    }

    public void addMissing(String path) {
        addWorded("Value null", path, "not be null");
    }

    /** Adds a violation of the rule "Member must {@code rule}". */
    public void add(Object value, String path, String rule) {
        addWorded(echoes && isEchoed(value) ? "Value '" + shortened(value.toString()) + "'" : "Value", path, rule);
    }

    public void throwIfAny() {
        if (count > 0) {
            String errors = count == 1 ? " validation error detected: " : " validation errors detected: ";
            throw AwsException.validation(count + errors + String.join("; ", listed));
        }
    }

    private void addWorded(String subject, String path, String rule) {
        if (++count <= MAX_LISTED) {
            listed.add(subject + " at '" + path + "' failed to satisfy constraint: Member must " + rule);
        }
    }

    private static boolean isEchoed(Object value) {
        return value instanceof Collection<?> list
                ? list.stream().allMatch(String.class::isInstance)
                : !(value instanceof byte[]);
    }

    private static String shortened(String text) {
        return text.length() <= MAX_ECHOED_CHARS
                ? text
                : text.substring(0, text.offsetByCodePoints(MAX_ECHOED_CHARS, -1)) + "...";
    }
}
