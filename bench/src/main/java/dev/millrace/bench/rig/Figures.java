package dev.millrace.bench.rig;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The results so far, in the order in which they first appeared. */
public final class Figures {
    private final Map<Figure, List<Double>> values = new LinkedHashMap<>();

    public record Figure(String title, String format, String target) {
        public static Figure rate(String title) {
            return new Figure(title + ", records/s", "%,.0f", "");
        }

        public static Figure count(String title) {
            return new Figure(title, "%,.0f", "");
        }
    }

    public void add(Figure figure, double value) {
        System.err.println(figure.title() + ": " + Table.cell(figure.format(), value));
        values.computeIfAbsent(figure, first -> new ArrayList<>()).add(value);
    }

    public double median(Figure figure) {
        return new Samples(values.getOrDefault(figure, List.of())).median();
    }

    /** Adds the ratio of two medians, which should reach {@code target}. */
    public void addShare(String title, Figure part, Figure whole, String target) {
        add(new Figure(title, "%.2f", "at least " + target), median(part) / median(whole));
    }

    public Table table() {
        Table table = new Table("Figure", "Measured", "Target");
        values.forEach((figure, measured) -> table.add(
                figure.title(),
                measured.size() == 1
                        ? Table.cell(figure.format(), measured.get(0))
                        : new Samples(measured).summary(figure.format()),
                figure.target()));
        return table;
    }
}
