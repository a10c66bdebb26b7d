package dev.millrace.delivery.keys;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A key template, split into literal text and placeholders. A value that fills a placeholder is never parsed again, so
 * text from a record cannot become a placeholder.
 *
 * @param literals the text before each placeholder, and then the text after the last one
 */
public record Template(List<String> literals, List<String> placeholders) {
    /** Encloses a placeholder in the result of {@link #bind}. Neither a template nor a bound value may contain it. */
    public static final String MARK = "\0";

    private static final Pattern MARKED = Pattern.compile("\0([^\0]*)\0");

    /** Gives the text for a placeholder. {@code index} counts the placeholders from 0. */
    public interface Values {
        String of(String placeholder, int index);
    }

    /** {@code syntax} matches one placeholder, and captures its name in group 1. */
    public static Template parse(String text, Pattern syntax) {
        List<String> literals = new ArrayList<>();
        List<String> placeholders = new ArrayList<>();
        int end = 0;
        for (Matcher next = syntax.matcher(text); next.find(); end = next.end()) {
            literals.add(text.substring(end, next.start()));
            placeholders.add(next.group(1));
        }
        literals.add(text.substring(end));
        return new Template(List.copyOf(literals), List.copyOf(placeholders));
    }

    /** Reads what {@link #bind} returned. */
    public static Template ofBound(String bound) {
        return parse(bound, MARKED);
    }

    /** Returns the first placeholder that is opened and not closed, with the literal text after it. */
    public Optional<String> unclosed() {
        return literals.stream()
                .filter(text -> text.contains("!{"))
                .map(text -> text.substring(text.indexOf("!{")))
                .findFirst();
    }

    public String render(Values values) {
        StringBuilder text = new StringBuilder(literals.get(0));
        for (int index = 0; index < placeholders.size(); index++) {
            text.append(values.of(placeholders.get(index), index)).append(literals.get(index + 1));
        }
        return text.toString();
    }

    /** Fills in the placeholders that start with {@code prefix}, and keeps the others. The result is a stored format. */
    public String bind(String prefix, UnaryOperator<String> values) {
        return render((name, index) -> name.startsWith(prefix) ? values.apply(name) : MARK + name + MARK);
    }
}
