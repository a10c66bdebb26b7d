package dev.millrace.iceberg.rows;

import static java.util.stream.Collectors.joining;

import java.util.List;

/**
 * A part of a regular expression in RE2's syntax, with what it will cost. RE2/J sets no limit of its own: it writes out
 * every counted repeat, and follows the steps that read no character by recursion.
 *
 * @param size its characters and operators, with repeats written out. Matching takes a few steps for each of them, for
 *     each character of the value
 * @param depth at least as many steps as can follow each other without reading a character
 */
record Re2Fragment(String text, long size, long depth, boolean matchesEmpty) {
    static final int UNBOUNDED = -1;
    static final Re2Fragment EMPTY = assertion("(?:)");

    private static final int MAX_SIZE = 5000;
    private static final int MAX_DEPTH = 2000;
    private static final int MAX_TEXT_CHARS = 100_000;
    private static final int LARGEST_COUNT = 1000;

    Re2Fragment {
        requireSmall(size, depth, text.length());
    }

    static Re2Fragment character(String text) {
        return new Re2Fragment(text, 1, 0, false);
    }

    static Re2Fragment assertion(String text) {
        return new Re2Fragment(text, 1, 1, true);
    }

    static Re2Fragment sequence(List<Re2Fragment> parts) {
        if (parts.size() <= 1) {
            return parts.isEmpty() ? EMPTY : parts.get(0);
        }
        return new Re2Fragment(
                joined(parts, "(?:", ""),
                parts.stream().mapToLong(Re2Fragment::size).sum(),
                parts.stream().mapToLong(Re2Fragment::depth).sum(),
                parts.stream().allMatch(Re2Fragment::matchesEmpty));
    }

    /**
     * Each alternative starts with an empty group, which keeps RE2/J from merging their common starts. It does that by
     * unbounded recursion, and takes {@code [Aa]} and {@code A} for the same start.
     */
    static Re2Fragment choice(List<Re2Fragment> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        return new Re2Fragment(
                joined(parts, "(?:(?:)", "|(?:)"),
                parts.size() + parts.stream().mapToLong(Re2Fragment::size).sum(),
                parts.size()
                        + parts.stream().mapToLong(Re2Fragment::depth).max().orElse(0),
                parts.stream().anyMatch(Re2Fragment::matchesEmpty));
    }

    Re2Fragment repeated(int min, int max) {
        long copies = Math.max(1, Math.max(min, max));
        long repeatedSize = copies * size + 1;
        long repeatedDepth = matchesEmpty ? copies * (depth + 1) : Math.min(copies, 2) * (depth + 1);
        requireSmall(repeatedSize, repeatedDepth, text.length());
        return new Re2Fragment("(?:" + counted(min, max) + ")", repeatedSize, repeatedDepth, min == 0 || matchesEmpty);
    }

    /** RE2 allows counts up to 1,000. A larger count is split in a way that gives each value only one way to match. */
    private String counted(int min, int max) {
        if (min <= LARGEST_COUNT && max <= LARGEST_COUNT) {
            return text + "{" + min + "," + (max == UNBOUNDED ? "" : max) + "}";
        }
        if (min == 0) {
            return "(?:(?:)" + counted(LARGEST_COUNT, max) + "|(?:)" + counted(0, LARGEST_COUNT - 1) + ")";
        }
        int first = Math.min(min, LARGEST_COUNT);
        return counted(first, first) + counted(min - first, max == UNBOUNDED ? UNBOUNDED : max - first);
    }

    private static String joined(List<Re2Fragment> parts, String start, String between) {
        requireSmall(0, 0, parts.stream().mapToLong(part -> part.text.length()).sum());
        return parts.stream().map(Re2Fragment::text).collect(joining(between, start, ")"));
    }

    private static void requireSmall(long size, long depth, long textChars) {
        if (size > MAX_SIZE) {
            throw new IllegalArgumentException("has more than " + MAX_SIZE
                    + " characters with its repeats written out. To limit a length, use maxLength");
        }
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("has more than " + MAX_DEPTH + " alternatives and optional parts");
        }
        if (textChars > MAX_TEXT_CHARS) {
            throw new IllegalArgumentException("has too many ranges of characters");
        }
    }
}
