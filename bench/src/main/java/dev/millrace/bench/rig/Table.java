package dev.millrace.bench.rig;

import java.util.ArrayList;
import java.util.Formatter;
import java.util.List;
import java.util.Locale;

/** A Markdown table. */
public final class Table {
    private final List<String> lines = new ArrayList<>();

    public Table(String... headings) {
        add(headings);
        lines.add("|" + "---|".repeat(headings.length));
    }

    /** Formats for a cell, alike in every locale. */
    public static String cell(String format, Object... values) {
        return new Formatter(Locale.ROOT).format(format, values).toString();
    }

    public void add(String... cells) {
        lines.add("| " + String.join(" | ", cells) + " |");
    }

    @Override
    public String toString() {
        return String.join("\n", lines) + "\n";
    }
}
