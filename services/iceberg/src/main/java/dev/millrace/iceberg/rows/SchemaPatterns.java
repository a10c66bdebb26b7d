package dev.millrace.iceberg.rows;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.HashMap;
import java.util.Map;

/** Compiles the patterns of one schema, within one budget of memory. */
final class SchemaPatterns {
    private static final int MAX_TOTAL_SIZE = 100_000;
    // A class such as \p{L} is one step to match, but its hundreds of ranges take memory too.
    private static final int CHARS_PER_UNIT_OF_SIZE = 5;

    private final Map<String, BoundedPattern> compiled = new HashMap<>();
    private final CharacterRanges ranges = new CharacterRanges();
    private long totalSize;

    BoundedPattern compile(String expression) {
        return compiled.computeIfAbsent(expression, this::translate);
    }

    private BoundedPattern translate(String expression) {
        try {
            PatternTranslator translator = new PatternTranslator(expression, ranges);
            Re2Fragment whole = translator.translate();
            totalSize += Math.max(whole.size(), whole.text().length() / CHARS_PER_UNIT_OF_SIZE);
            if (totalSize > MAX_TOTAL_SIZE) {
                throw new IllegalArgumentException("is one too many: with their repeats written out, a schema's"
                        + " patterns may have " + MAX_TOTAL_SIZE + " characters in all");
            }
            String loosened = translator.loosened();
            return new BoundedPattern(
                    Pattern.compile(whole.text()),
                    loosened == null
                            ? null
                            : "has a pattern with " + loosened + ", which cannot be matched in linear time",
                    whole.size());
        } catch (IllegalArgumentException e) {
            return new BoundedPattern(null, "has a pattern that " + e.getMessage(), 0);
        } catch (PatternSyntaxException e) {
            return new BoundedPattern(null, "has a pattern that cannot be read: " + e.getDescription(), 0);
        }
    }
}
