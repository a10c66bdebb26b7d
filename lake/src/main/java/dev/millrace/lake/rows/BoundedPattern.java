package dev.millrace.lake.rows;

import dev.millrace.lake.BadRecordException;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** A schema's regular expression, given up on when it backtracks far, so that no record can stall a delivery. */
final class BoundedPattern {
    private static final int FREE_STEPS = 100_000;
    private static final int STEPS_PER_CHARACTER = 100;

    private final Pattern pattern;
    private final Place place;

    BoundedPattern(String expression, Place place) {
        this.place = place;
        try {
            // In JSON Schema, unlike in Java, a final $ does not allow a line end before it.
            this.pattern = Pattern.compile(expression.replaceFirst("(?<!\\\\)\\$\\z", "\\\\z"));
        } catch (PatternSyntaxException e) {
            throw place.unmappable("has a pattern that cannot be read: " + e.getDescription());
        }
    }

    void check(String text) {
        try {
            if (!pattern.matcher(new Metered(text)).find()) {
                throw place.mismatch("violates pattern");
            }
        } catch (StackOverflowError e) {
            throw tooCostly();
        }
    }

    private BadRecordException tooCostly() {
        return place.mismatch("takes too many steps to match against its pattern");
    }

    private final class Metered implements CharSequence {
        private final String text;
        private long stepsLeft;

        Metered(String text) {
            this.text = text;
            this.stepsLeft = FREE_STEPS + (long) STEPS_PER_CHARACTER * text.length();
        }

        @Override
        public char charAt(int index) {
            if (--stepsLeft < 0) {
                throw tooCostly();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
