package dev.millrace.access.policy;

import java.util.stream.IntStream;

/** A pattern in which {@code *} stands for any text and {@code ?} for one character. */
public final class Wildcard {
    static final int ANY_TEXT = -1;
    static final int ANY_CHARACTER = -2;

    private final int[] symbols;

    /** The symbols are code points, and the two wildcards. */
    Wildcard(IntStream symbols) {
        this.symbols = symbols.toArray();
    }

    public static Wildcard of(String pattern) {
        return new Wildcard(symbolsOf(pattern));
    }

    static IntStream symbolsOf(String pattern) {
        return pattern.codePoints().map(symbol -> symbol == '*' ? ANY_TEXT : symbol == '?' ? ANY_CHARACTER : symbol);
    }

    /** Backtracks only to the latest star. A regular expression could take exponential time. */
    public boolean matches(String text) {
        int symbol = 0;
        int star = -1;
        int afterStar = 0;
        for (int at = 0; at < text.length(); ) {
            int character = text.codePointAt(at);
            if (symbol < symbols.length && symbols[symbol] == ANY_TEXT) {
                star = symbol++;
                afterStar = at;
                if (symbol == symbols.length) {
                    return true;
                }
            } else if (symbol < symbols.length && (symbols[symbol] == ANY_CHARACTER || symbols[symbol] == character)) {
                symbol++;
                at += Character.charCount(character);
            } else if (star >= 0) {
                symbol = star + 1;
                afterStar += Character.charCount(text.codePointAt(afterStar));
                at = afterStar;
            } else {
                return false;
            }
        }
        while (symbol < symbols.length && symbols[symbol] == ANY_TEXT) {
            symbol++;
        }
        return symbol == symbols.length;
    }
}
