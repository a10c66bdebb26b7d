package dev.millrace.outbound.functions;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The name of a Lambda function, perhaps with a version or an alias. */
public record FunctionArn(
        String text, String region, String name, @Nullable String qualifier) {
    private static final Pattern FORM = Pattern.compile(
            "arn:aws[a-z-]*:lambda:([A-Za-z0-9_-]{1,64}):\\d{12}:function:([A-Za-z0-9_.-]{1,64})(?::([A-Za-z0-9_$.-]{1,128}))?");

    public static Optional<FunctionArn> parse(String text) {
        Matcher parts = FORM.matcher(text);
        return parts.matches()
                ? Optional.of(new FunctionArn(text, parts.group(1), parts.group(2), parts.group(3)))
                : Optional.empty();
    }

    String account() {
        return text.split(":", 6)[4];
    }

    /** Returns the names that the configuration file may use for it, the most specific first. */
    List<String> aliases() {
        return qualifier == null ? List.of(text, name) : List.of(text, name + ":" + qualifier, name);
    }
}
