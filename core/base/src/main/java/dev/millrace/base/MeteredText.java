package dev.millrace.base;

/**
 * Input for a regular expression that aborts a match once it has backtracked too far. Use each instance for one match.
 */
public final class MeteredText implements CharSequence {
    private final String text;
    private long stepsLeft;

    /** The match has used up its steps. */
    public static final class ExhaustedException extends RuntimeException {
        private ExhaustedException() {
            super(null, null, false, false);
        }
    }

    /** A step is the reading of one character. */
    public MeteredText(String text, int freeSteps, int stepsPerCharacter) {
        this.text = text;
        this.stepsLeft = freeSteps + (long) stepsPerCharacter * text.length();
    }

    @Override
    public char charAt(int index) {
        if (--stepsLeft < 0) {
            throw new ExhaustedException();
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
