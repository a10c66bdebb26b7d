package dev.millrace.firehose.model;

/** A user name, password, token or key in a destination's settings. {@code text} is "" if it was not given. */
public record Credential(boolean given, String text) {
    @Override
    public String toString() {
        return "a credential";
    }
}
