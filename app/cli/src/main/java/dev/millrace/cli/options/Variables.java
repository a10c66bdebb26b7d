package dev.millrace.cli.options;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands {@code ${NAME}} in a value of the configuration file. */
public record Variables(Map<String, String> environment) {
    // A name has no colon, so policy variables such as ${aws:username} do not match. The pattern also matches the
    // shell's syntax for default values, so that it can be refused and does not pass as text.
    private static final Pattern REFERENCE =
            Pattern.compile("\\$\\$\\{|\\$\\{(?<name>[A-Za-z_]\\w*+)(?<end>}|:[-?=+]|[-?=+][^:{}]*+})");

    /**
     * Expands the variables in one pass, so a variable's value is not expanded again. An error's message starts with
     * {@code source}.
     */
    public String expand(String text, String source) {
        List<String> unset = new ArrayList<>();
        Matcher reference = REFERENCE.matcher(text);
        StringBuilder expanded = new StringBuilder();
        while (reference.find()) {
            String name = reference.group("name");
            if (name != null && !reference.group("end").equals("}")) {
                throw new IllegalArgumentException(source + " gives ${" + name + "} a default, which is not supported");
            }
            if (name != null && !environment.containsKey(name)) {
                unset.add("${" + name + "}");
            }
            reference.appendReplacement(expanded, "");
            expanded.append(name == null ? "${" : environment.get(name));
        }
        if (!unset.isEmpty()) {
            throw new IllegalArgumentException(source + " names " + String.join(" and ", unset)
                    + ", which the environment does not set. For the text itself, write $" + unset.get(0));
        }
        return reference.appendTail(expanded).toString();
    }

    @Override
    public String toString() {
        return "Variables" + environment.keySet();
    }
}
