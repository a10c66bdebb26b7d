package dev.millrace.base.json;

/** Finds unpaired surrogates. JSON can escape them, but UTF-8 cannot encode them, and Java would silently write '?'. */
public final class Surrogates {
    /** The end of an error message that starts with the value's name. */
    public static final String PROBLEM = "holds half of a surrogate pair";

    private Surrogates() {}

    public static boolean hasUnpaired(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (Character.isSurrogate(text.charAt(at)) && !Character.isSupplementaryCodePoint(text.codePointAt(at++))) {
                return true;
            }
        }
        return false;
    }
}
