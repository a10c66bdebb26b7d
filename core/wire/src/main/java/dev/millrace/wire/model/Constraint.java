package dev.millrace.wire.model;

import dev.millrace.base.MeteredText;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The API model's constraints on one member, with AWS's checks and messages. */
public final class Constraint {
    static final Constraint NONE = new Constraint(false, Long.MIN_VALUE, Long.MAX_VALUE, null, List.of());

    private static final int ALWAYS_MATCHED_LENGTH = 512;
    private static final int FREE_STEPS = 1000;
    private static final int STEPS_PER_CHARACTER = 20;

    private final boolean required;
    private final long min;
    private final long max;
    private final @Nullable String patternText;
    private final List<String> allowedValues;

    // Compiled on first use. A race only compiles it twice.
    private volatile @Nullable Pattern pattern;

    Constraint(boolean required, long min, long max, @Nullable String patternText, List<String> allowedValues) {
        this.required = required;
        this.min = min;
        this.max = max;
        this.patternText = patternText;
        this.allowedValues = allowedValues;
    }

    /** Returns the greatest value or length that is allowed. */
    public long max() {
        return max;
    }

    /** Checks a string, number, blob, list or map, or the absence of one. The path is computed only for a violation. */
    public void check(@Nullable Object value, Supplier<String> path, Violations violations) {
        if (value == null) {
            if (required) {
                violations.addMissing(path.get());
            }
        } else if (value instanceof String text) {
            checkString(text, path, violations);
        } else if (value instanceof Number number) {
            checkRange("value", number.doubleValue(), value, path, violations);
        } else if (value instanceof byte[] blob) {
            checkRange("length", blob.length, value, path, violations);
        } else if (value instanceof Collection<?> list) {
            checkRange("length", list.size(), value, path, violations);
        } else if (value instanceof Map<?, ?> map) {
            checkRange("length", map.size(), value, path, violations);
        }
    }

    private void checkString(String text, Supplier<String> path, Violations violations) {
        int length = text.codePointCount(0, text.length());
        // A pattern is not tried on text that is far too long anyway.
        if (patternText != null
                && length <= Math.max(max, ALWAYS_MATCHED_LENGTH)
                && !matches(compiled(patternText), text)) {
            violations.add(text, path.get(), "satisfy regular expression pattern: " + patternText);
        }
        checkRange("length", length, text, path, violations);
        if (!allowedValues.isEmpty() && !allowedValues.contains(text)) {
            violations.add(text, path.get(), "satisfy enum value set: " + allowedValues);
        }
    }

    private void checkRange(String measure, double actual, Object value, Supplier<String> path, Violations violations) {
        if (actual < min) {
            violations.add(value, path.get(), "have " + measure + " greater than or equal to " + min);
        } else if (actual > max) {
            violations.add(value, path.get(), "have " + measure + " less than or equal to " + max);
        }
    }

    /**
     * Some of AWS's patterns block an event loop for seconds on crafted text, so the match has a step limit. No real
     * name comes near it.
     */
    private static boolean matches(Pattern pattern, String text) {
        try {
            return pattern.matcher(new MeteredText(text, FREE_STEPS, STEPS_PER_CHARACTER))
                    .matches();
        } catch (MeteredText.ExhaustedException e) {
            return false;
        }
    }

    private Pattern compiled(String text) {
        Pattern compiled = pattern;
        if (compiled == null) {
            compiled = Pattern.compile(text);
            pattern = compiled;
        }
        return compiled;
    }
}
