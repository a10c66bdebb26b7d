package dev.millrace.cli.options;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.joining;

import dev.millrace.base.Reason;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Collects the errors in a configuration file, so that one run reports them all. */
public final class ConfigErrors {
    private static final int MAX_SHOWN = 100;
    private static final Pattern LINE = Pattern.compile(", line (\\d{1,9})");

    private final Set<String> messages = new LinkedHashSet<>();
    private final Map<String, String> typedByExpanded = new HashMap<>();

    public void add(IllegalArgumentException mistake) {
        add(String.valueOf(mistake.getMessage()));
    }

    public void add(String message) {
        messages.add(message);
    }

    /** Returns nothing if {@code reader} throws an IllegalArgumentException, which is collected. */
    public <T> Optional<T> attempt(Supplier<T> reader) {
        try {
            return Optional.of(reader.get());
        } catch (IllegalArgumentException e) {
            add(e);
            return Optional.empty();
        }
    }

    /**
     * A value from the environment may be a secret, so messages show the text in the file in place of the expanded
     * value.
     */
    public void conceal(String expanded, String typed) {
        typedByExpanded.put(expanded, typed);
        typedByExpanded.put(expanded.strip(), typed);
        typedByExpanded.put(expanded.strip().toLowerCase(Locale.ROOT), typed);
    }

    /** Throws if there are errors. The message has a line for each, in the order of the file. */
    public void throwIfAny() {
        if (!messages.isEmpty()) {
            throw new IllegalArgumentException(messages.stream()
                            .sorted(comparingInt(ConfigErrors::lineOf))
                            .limit(MAX_SHOWN)
                            .map(this::concealed)
                            .collect(joining("\n"))
                    + (messages.size() > MAX_SHOWN ? "\nand " + (messages.size() - MAX_SHOWN) + " more mistakes" : ""));
        }
    }

    private String concealed(String message) {
        String text = message;
        for (Map.Entry<String, String> value : typedByExpanded.entrySet()) {
            text = text.replace("'" + value.getKey() + "'", "'" + value.getValue() + "'");
        }
        return Reason.oneLine(text);
    }

    private static int lineOf(String message) {
        Matcher line = LINE.matcher(message);
        return line.find() ? Integer.parseInt(line.group(1)) : 0;
    }
}
