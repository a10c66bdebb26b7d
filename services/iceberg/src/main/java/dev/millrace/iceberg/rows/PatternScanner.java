package dev.millrace.iceberg.rows;

import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the tokens and the escaped characters of a pattern. It throws as {@link PatternTranslator} does. */
final class PatternScanner {
    private static final int MAX_CHARS = 20_000;

    private static final Pattern QUOTED_OR_ESCAPE = Pattern.compile("\\\\(?:Q(.*?)(?:\\\\E|\\z)|.)", Pattern.DOTALL);
    private static final Pattern SURROGATE_PAIR =
            Pattern.compile("u([dD][89abAB]\\p{XDigit}{2})\\\\u([dD][c-fC-F]\\p{XDigit}{2})");
    private static final Pattern HEXADECIMAL =
            Pattern.compile("x\\p{XDigit}{2}|u\\p{XDigit}{4}|[xu]\\{(?:10|0?\\p{XDigit})?\\p{XDigit}{1,4}}");
    private static final Pattern CONTROL = Pattern.compile("c[A-Za-z]");
    private static final Pattern NUL = Pattern.compile("0(?!\\d)");

    private final String source;
    private int at;
    private @Nullable Boolean validInJava;

    PatternScanner(String source) {
        if (source.length() > MAX_CHARS) {
            throw new IllegalArgumentException("is longer than " + MAX_CHARS + " characters");
        }
        this.source = QUOTED_OR_ESCAPE
                .matcher(source)
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group(1) == null ? found.group() : CharacterRanges.escaped(found.group(1))));
    }

    int position() {
        return at;
    }

    boolean isAtEnd() {
        return at == source.length();
    }

    boolean isAt(String text) {
        return source.startsWith(text, at);
    }

    /** Rewinds to the start of a character class, and consumes it as Java would. */
    String javaClassFrom(int start) {
        String whole = CharacterRanges.javaClassAt(source, start);
        at = start + whole.length();
        return whole;
    }

    /** Reads a character that stands for itself, or an escape that stands for one. */
    int character() {
        if (!take("\\")) {
            return next();
        }
        MatchResult escape;
        if ((escape = take(SURROGATE_PAIR)) != null) {
            return Character.toCodePoint(
                    (char) Integer.parseInt(escape.group(1), 16), (char) Integer.parseInt(escape.group(2), 16));
        }
        if ((escape = take(HEXADECIMAL)) != null) {
            return Integer.parseInt(escape.group().replaceAll("[xu{}]", ""), 16);
        }
        if ((escape = take(CONTROL)) != null) {
            return escape.group().charAt(1) % 32;
        }
        if (take(NUL) != null) {
            return 0;
        }
        int escaped = next();
        int named = "tnvfr".indexOf(escaped);
        if (named < 0 && escaped < 0x80 && Character.isLetterOrDigit(escaped)) {
            throw unreadable("the escape \\" + (char) escaped + " is unknown or incomplete");
        }
        return named < 0 ? escaped : '\t' + named;
    }

    /** Whether Java accepts the pattern. If it does, a nested class is a set operation. If not, ECMA-262 decides. */
    boolean isValidInJava() {
        if (validInJava == null) {
            validInJava = CharacterRanges.isValidInJava(source);
        }
        return validInJava;
    }

    private int next() {
        if (isAtEnd()) {
            throw unreadable("it ends within a class or an escape");
        }
        int character = source.codePointAt(at);
        at += Character.charCount(character);
        return character;
    }

    boolean take(String text) {
        boolean found = isAt(text);
        at += found ? text.length() : 0;
        return found;
    }

    @Nullable
    MatchResult take(Pattern token) {
        Matcher matcher = token.matcher(source).region(at, source.length());
        if (!matcher.lookingAt()) {
            return null;
        }
        at = matcher.end();
        return matcher;
    }

    static IllegalArgumentException unreadable(String reason) {
        return new IllegalArgumentException("cannot be read: " + reason);
    }
}
