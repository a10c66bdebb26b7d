package dev.millrace.iceberg.rows;

import java.nio.CharBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes sets of characters as the inside of an RE2 character class. RE2/J's own sets are unusable: its {@code \s} is ASCII,
 * its Unicode tables are from 2010, and its case folding loops for ever on some newer letters.
 */
final class CharacterRanges {
    static final String ALL = of(0, Character.MAX_CODE_POINT);
    static final String LINE_ENDS = "\\n\\r\u2028\u2029";
    static final String SPACES = matching(CharacterRanges::isSpace);
    static final String NOT_SPACES = matching(character -> !isSpace(character));

    // Each set costs a scan of all Unicode characters.
    private static final int MAX_JAVA_SETS = 32;
    private static final int MAX_JAVA_CLASS_CHARS = 100;

    private final Map<String, String> javaSets = new HashMap<>();

    static String of(int first, int last) {
        return first == last ? escaped(first) : escaped(first) + "-" + escaped(last);
    }

    /** Adds the other case of the ASCII letters. */
    static String ignoringCase(int first, int last) {
        return of(first, last) + shifted(first, last, 'a', 'A') + shifted(first, last, 'A', 'a');
    }

    /** Returns the characters that a class or an escape stands for in Java, which must be able to read it. */
    String ofJava(String set, boolean ignoresCase) {
        return javaSets.computeIfAbsent((ignoresCase ? "(?i)" : "") + set, expression -> {
            if (javaSets.size() == MAX_JAVA_SETS) {
                throw new IllegalArgumentException("is one too many: a schema may use " + MAX_JAVA_SETS
                        + " different Unicode properties and nested classes");
            }
            char[] chars = new char[2];
            CharBuffer text = CharBuffer.wrap(chars);
            Matcher matcher = Pattern.compile(expression).matcher(text);
            return matching(character -> matcher.reset(text.limit(Character.toChars(character, chars, 0)))
                    .matches());
        });
    }

    /** Rewrites a Unicode property such as L, Letter or Script=Greek for Java, which needs the prefix Is for most long names. */
    static String javaProperty(String escape, String name) {
        return Stream.of(escape + "{" + name + "}", escape + "{Is" + name + "}")
                .filter(CharacterRanges::isValidInJava)
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("cannot be read: the Unicode property " + name + " is not known"));
    }

    /** Returns the character class that starts at a position, ending where Java would end it. */
    static String javaClassAt(String pattern, int start) {
        return IntStream.rangeClosed(start + 1, Math.min(pattern.length(), start + MAX_JAVA_CLASS_CHARS))
                .mapToObj(end -> pattern.substring(start, end))
                .filter(CharacterRanges::isValidInJava)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "has a class with [ or && in it that is longer than " + MAX_JAVA_CLASS_CHARS + " characters"));
    }

    static boolean isValidInJava(String pattern) {
        try {
            Pattern unused = Pattern.compile(pattern);
            return true;
        } catch (PatternSyntaxException e) {
            return false;
        }
    }

    private static String shifted(int first, int last, char fromA, char toA) {
        int low = Math.max(first, fromA) - fromA;
        int high = Math.min(last - fromA, 'z' - 'a');
        return low > high ? "" : of(toA + low, toA + high);
    }

    private static String matching(IntPredicate belongs) {
        StringBuilder ranges = new StringBuilder();
        int first = 0;
        for (int character = 0; character <= Character.MAX_CODE_POINT + 1; character++) {
            if (character > Character.MAX_CODE_POINT || !belongs.test(character)) {
                if (first < character) {
                    ranges.append(of(first, character - 1));
                }
                first = character + 1;
            }
        }
        return ranges.toString();
    }

    /** ECMA-262's white space and line ends. */
    private static boolean isSpace(int character) {
        return (character >= '\t' && character <= '\r') || character == 0xfeff || Character.isSpaceChar(character);
    }

    /** Escapes text so that each character is literal, inside a class or outside. */
    static String escaped(String text) {
        return text.codePoints().mapToObj(CharacterRanges::escaped).collect(Collectors.joining());
    }

    private static String escaped(int character) {
        boolean plain = character < 0x80
                ? Character.isLetterOrDigit(character)
                : Character.getType(character) != Character.SURROGATE;
        return plain ? Character.toString(character) : "\\x{" + Integer.toHexString(character) + "}";
    }
}
