package dev.millrace.iceberg.rows;

import static dev.millrace.iceberg.rows.PatternScanner.unreadable;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Translates one pattern of JSON Schema, which is ECMA-262's over code points, to RE2's syntax. It also reads what Java
 * adds: the flags {@code i}, {@code s} and {@code m}, some anchors and escapes, and classes within classes.
 *
 * <p>What needs backtracking is replaced by something that matches more, and {@link #loosened} names it. Any other
 * problem is an IllegalArgumentException, whose message follows the words "a pattern that".
 */
final class PatternTranslator {
    private static final int MAX_NESTING = 50;

    private static final Pattern QUANTIFIER = Pattern.compile("[*+?]|\\{(\\d+)(,(\\d*))?}");
    private static final Pattern LOOKAROUND = Pattern.compile("\\?<?[=!]");
    private static final Pattern GROUP_NAME = Pattern.compile("\\?P?<[\\w$]+>");
    private static final Pattern FLAGS = Pattern.compile("\\?([ism]*)(?:-([ism]+))?([:)])");
    private static final Pattern BACKREFERENCE = Pattern.compile("\\\\(?:[1-9]\\d*|k<[\\w$]+>)");
    private static final Pattern ASSERTION = Pattern.compile("[$^]|\\\\[bBAz]");
    private static final Pattern SET = Pattern.compile("\\\\(?:[dDwWsShH]|([pP])(?:\\{([\\w= -]+)}|([A-Z])))");
    private static final Pattern RANGE_DASH = Pattern.compile("-(?!]|\\\\[dDwWsShHpP])");

    private final PatternScanner in;
    private final CharacterRanges ranges;
    private boolean ignoresCase;
    private boolean dotMatchesAll;
    private boolean multiline;
    private @Nullable String loosened;

    PatternTranslator(String source, CharacterRanges ranges) {
        this.in = new PatternScanner(source);
        this.ranges = ranges;
    }

    Re2Fragment translate() {
        Re2Fragment whole = alternatives(0);
        if (!in.isAtEnd()) {
            throw unreadable("a ) closes no group");
        }
        return whole;
    }

    /** Returns the last construct that the translation does not check in full, if there is one. */
    @Nullable
    String loosened() {
        return loosened;
    }

    private Re2Fragment alternatives(int nesting) {
        List<Re2Fragment> alternatives = new ArrayList<>();
        do {
            List<Re2Fragment> terms = new ArrayList<>();
            while (!in.isAtEnd() && !in.isAt("|") && !in.isAt(")")) {
                terms.add(quantified(atom(nesting)));
            }
            alternatives.add(Re2Fragment.sequence(terms));
        } while (in.take("|"));
        return Re2Fragment.choice(alternatives);
    }

    private Re2Fragment quantified(Re2Fragment atom) {
        MatchResult quantifier = in.take(QUANTIFIER);
        if (quantifier == null) {
            return atom;
        }
        // A lazy repeat matches the same values as a greedy one.
        if (!in.take("?") && in.take("+")) {
            loosened = "a possessive quantifier";
        }
        if (quantifier.group(1) == null) {
            return atom.repeated(
                    quantifier.group().equals("+") ? 1 : 0, quantifier.group().equals("?") ? 1 : Re2Fragment.UNBOUNDED);
        }
        int min = count(quantifier.group(1));
        if (quantifier.group(2) == null) {
            return atom.repeated(min, min);
        }
        if (quantifier.group(3).isEmpty()) {
            return atom.repeated(min, Re2Fragment.UNBOUNDED);
        }
        int max = count(quantifier.group(3));
        if (max < min) {
            throw unreadable("the counts of " + quantifier.group() + " are out of order");
        }
        return atom.repeated(min, max);
    }

    private Re2Fragment atom(int nesting) {
        if (in.take("(")) {
            return group(nesting + 1);
        }
        if (in.take("[")) {
            return characterClass();
        }
        if (in.take(".")) {
            return dotMatchesAll ? oneOf(CharacterRanges.ALL) : noneOf(CharacterRanges.LINE_ENDS);
        }
        if (in.take(QUANTIFIER) != null) {
            throw unreadable("a quantifier has nothing to repeat");
        }
        if (in.take(BACKREFERENCE) != null) {
            loosened = "a backreference";
            return oneOf(CharacterRanges.ALL).repeated(0, Re2Fragment.UNBOUNDED);
        }
        MatchResult assertion = in.take(ASSERTION);
        if (assertion != null) {
            return Re2Fragment.assertion(multiline ? "(?m:" + assertion.group() + ")" : assertion.group());
        }
        MatchResult set = in.take(SET);
        if (set != null) {
            return oneOf(rangesOf(set));
        }
        int character = in.character();
        return oneOf(range(character, character));
    }

    private Re2Fragment group(int nesting) {
        if (nesting > MAX_NESTING) {
            throw new IllegalArgumentException("has groups nested deeper than " + MAX_NESTING + " levels");
        }
        boolean outerIgnoresCase = ignoresCase;
        boolean outerDotMatchesAll = dotMatchesAll;
        boolean outerMultiline = multiline;
        boolean looksAround = in.take(LOOKAROUND) != null;
        MatchResult flags = looksAround ? null : in.take(FLAGS);
        if (looksAround) {
            loosened = "a lookahead or lookbehind";
        } else if (flags != null) {
            ignoresCase = flag(flags, "i", ignoresCase);
            dotMatchesAll = flag(flags, "s", dotMatchesAll);
            multiline = flag(flags, "m", multiline);
            if (flags.group(3).equals(")")) {
                // The flags hold to the end of the group around them.
                return Re2Fragment.EMPTY;
            }
        } else if (in.take("?>")) {
            loosened = "an atomic group";
        } else if (in.take(GROUP_NAME) == null && in.take("?")) {
            throw unreadable("a group starts with an unknown (?, or has another flag than i, s and m");
        }
        Re2Fragment inside = alternatives(nesting);
        if (!in.take(")")) {
            throw unreadable("a group is not closed");
        }
        ignoresCase = outerIgnoresCase;
        dotMatchesAll = outerDotMatchesAll;
        multiline = outerMultiline;
        return looksAround ? Re2Fragment.EMPTY : inside;
    }

    private Re2Fragment characterClass() {
        int start = in.position() - 1;
        boolean negated = in.take("^");
        if (in.isAt("]") && in.isValidInJava()) {
            return oneOf(ranges.ofJava(in.javaClassFrom(start), ignoresCase));
        }
        StringBuilder members = new StringBuilder();
        while (!in.take("]")) {
            if ((in.isAt("[") || in.isAt("&&")) && in.isValidInJava()) {
                return oneOf(ranges.ofJava(in.javaClassFrom(start), ignoresCase));
            }
            MatchResult set = in.take(SET);
            if (set != null) {
                members.append(rangesOf(set));
                continue;
            }
            int first = classCharacter();
            int last = in.take(RANGE_DASH) == null ? first : classCharacter();
            if (last < first) {
                throw unreadable("a range of characters is out of order");
            }
            members.append(range(first, last));
        }
        return negated ? noneOf(members.toString()) : oneOf(members.toString());
    }

    private int classCharacter() {
        return in.take("\\b") ? '\b' : in.character();
    }

    private String rangesOf(MatchResult set) {
        if (set.group(1) != null) {
            String name = set.group(2) != null ? set.group(2) : set.group(3);
            return ranges.ofJava(CharacterRanges.javaProperty("\\" + set.group(1), name), ignoresCase);
        }
        return switch (set.group()) {
            case "\\s" -> CharacterRanges.SPACES;
            case "\\S" -> CharacterRanges.NOT_SPACES;
            case "\\h", "\\H" -> ranges.ofJava(set.group(), false);
            default -> set.group();
        };
    }

    private String range(int first, int last) {
        return ignoresCase ? CharacterRanges.ignoringCase(first, last) : CharacterRanges.of(first, last);
    }

    private static Re2Fragment oneOf(String members) {
        return Re2Fragment.character(members.isEmpty() ? "[^" + CharacterRanges.ALL + "]" : "[" + members + "]");
    }

    private static Re2Fragment noneOf(String members) {
        return members.isEmpty() ? oneOf(CharacterRanges.ALL) : Re2Fragment.character("[^" + members + "]");
    }

    private static boolean flag(MatchResult flags, String letter, boolean before) {
        return (before || flags.group(1).contains(letter))
                && (flags.group(2) == null || !flags.group(2).contains(letter));
    }

    private static int count(String digits) {
        return digits.length() > 9 ? Integer.MAX_VALUE : Integer.parseInt(digits);
    }
}
