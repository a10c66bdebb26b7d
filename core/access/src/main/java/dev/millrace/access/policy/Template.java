package dev.millrace.access.policy;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A text of a policy, in which variables such as <code>${aws:username}</code> stand for parts of the request. */
final class Template {
    // A variable's name cannot contain a brace, so a text with many unclosed variables is still scanned only once.
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{([^{},']++)(?:, *'([^']*)')?}");
    private static final Set<String> ESCAPES = Set.of("*", "?", "$");

    private final List<Part> parts = new ArrayList<>();
    private final @Nullable Wildcard constant;

    /**
     * Literal text, or a variable if it has a key. For a variable, {@code text} is the default value. Wildcards count
     * only in the policy's own text.
     */
    private record Part(@Nullable String key, @Nullable String text, boolean wild) {
        Optional<String> in(AuthorizationRequest request) {
            List<String> values = key == null ? List.of() : request.valuesOf(key);
            return values.size() == 1 ? Optional.of(values.get(0)) : Optional.ofNullable(text);
        }
    }

    /** Policies of the version 2008-10-17 have no variables. */
    Template(String text, boolean hasVariables) {
        int end = 0;
        for (Matcher variable = VARIABLE.matcher(hasVariables ? text : ""); variable.find(); end = variable.end()) {
            addOwn(text.substring(end, variable.start()), hasVariables);
            String name = variable.group(1).strip();
            parts.add(
                    ESCAPES.contains(name)
                            ? new Part(null, name, false)
                            : new Part(ConditionKeys.checked(name), variable.group(2), false));
        }
        addOwn(text.substring(end), hasVariables);
        constant = parts.size() == 1 ? Wildcard.of(text) : null;
    }

    /** Splits a text at its first colons into at most {@code most} parts. Colons inside a variable are ignored. */
    static String[] splitAtColons(String text, int most) {
        String masked = VARIABLE.matcher(text)
                .replaceAll(variable -> "_".repeat(variable.group().length()));
        String[] parts = masked.split(":", most);
        for (int index = 0, start = 0; index < parts.length; start += parts[index++].length() + 1) {
            parts[index] = text.substring(start, start + parts[index].length());
        }
        return parts;
    }

    /** Returns nothing if a variable has no value. The template then equals and matches nothing. */
    Optional<String> fill(AuthorizationRequest request) {
        List<String> texts = textsIn(request);
        return texts.size() < parts.size() ? Optional.empty() : Optional.of(String.join("", texts));
    }

    boolean matches(String text, AuthorizationRequest request) {
        if (constant != null) {
            return constant.matches(text);
        }
        List<String> texts = textsIn(request);
        return texts.size() == parts.size()
                && new Wildcard(IntStream.range(0, parts.size())
                                .flatMap(at -> parts.get(at).wild()
                                        ? Wildcard.symbolsOf(texts.get(at))
                                        : texts.get(at).codePoints()))
                        .matches(text);
    }

    /** Whether some values of its variables would make it match. */
    boolean mayMatch(String text) {
        return Wildcard.of(parts.stream()
                        .map(part -> part.wild() ? part.text() : "*")
                        .collect(joining()))
                .matches(text);
    }

    private List<String> textsIn(AuthorizationRequest request) {
        return parts.stream().flatMap(part -> part.in(request).stream()).toList();
    }

    private void addOwn(String text, boolean hasVariables) {
        if (hasVariables && text.contains("${")) {
            throw new IllegalArgumentException(
                    "A variable has the form ${KEY} or ${KEY, 'DEFAULT'}, unlike that in " + text);
        }
        parts.add(new Part(null, text, true));
    }
}
