package dev.millrace.lake.rows;

import dev.millrace.base.MeteredText;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** A schema's regular expression, given up on when it backtracks far, so that no record can stall a delivery. */
final class BoundedPattern {
    private static final int FREE_STEPS = 100_000;
    private static final int STEPS_PER_CHARACTER = 100;
    // An alternative that never matches. Without one, Java indexes a leading literal, in quadratic time.
    private static final String NOTHING_OR = "(?!)|";

    private final Pattern pattern;
    private final Place place;

    BoundedPattern(String expression, Place place) {
        this.place = place;
        try {
            // In JSON Schema, unlike in Java, a final $ does not allow a line end before it.
            this.pattern = Pattern.compile(NOTHING_OR + expression.replaceFirst("(?<!\\\\)\\$\\z", "\\\\z"));
        } catch (PatternSyntaxException e) {
            throw place.unmappable("has a pattern that cannot be read: " + e.getDescription());
        }
    }

    void check(String text) {
        try {
            if (!pattern.matcher(new MeteredText(text, FREE_STEPS, STEPS_PER_CHARACTER))
                    .find()) {
                throw place.mismatch("violates pattern");
            }
        } catch (MeteredText.ExhaustedException | StackOverflowError e) {
            throw place.mismatch("takes too many steps to match against its pattern");
        }
    }
}
