package dev.millrace.iceberg.rows;

import com.google.re2j.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A schema's regular expression. RE2 matches it without backtracking, so the time is linear in the value's length and every
 * attempt gets the same answer.
 *
 * @param compiled matches at least the values that the schema's pattern matches. It is null if nothing can be checked
 * @param flaw why it may match other values too, or null
 * @param size see {@link Re2Fragment#size}
 */
record BoundedPattern(@Nullable Pattern compiled, @Nullable String flaw, long size) {
    static final BoundedPattern ANY = new BoundedPattern(null, null, 0);

    // At worst, a pattern of this size takes about two seconds for a megabyte, and the largest one a minute.
    private static final int LARGEST_FAST_SIZE = 100;

    boolean isSlow() {
        return size > LARGEST_FAST_SIZE;
    }

    void check(String text, FieldPath path) {
        if (compiled != null && !compiled.matcher(text).find()) {
            throw path.mismatch("violates pattern");
        }
    }
}
