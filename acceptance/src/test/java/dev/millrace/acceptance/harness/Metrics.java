package dev.millrace.acceptance.harness;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;

/** One scrape of a server. */
public record Metrics(String text) {
    public static Metrics of(Server server) {
        return as("test", server);
    }

    public static Metrics as(String key, Server server) {
        RawClient.Reply reply = server.raw().send(server.raw().as(key, "/_millrace/metrics"));
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
        return new Metrics(reply.text());
    }

    /** Keeps the series that have a label. */
    public Metrics with(String label, String value) {
        String pair = label + "=\"" + value + "\"";
        return new Metrics(text.lines()
                .filter(line -> line.contains("{" + pair) || line.contains("," + pair))
                .collect(joining("\n")));
    }

    /** Returns the values of a metric, whose name is given without "millrace_". */
    public List<Double> all(String name) {
        return text.lines()
                .filter(line -> line.startsWith("millrace_" + name + "{") || line.startsWith("millrace_" + name + " "))
                .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
                .toList();
    }

    /** Adds up the series of a metric, which must have some. */
    public double get(String name) {
        assertThat(all(name)).as("%s in:%n%s", name, text).isNotEmpty();
        return all(name).stream().mapToDouble(Double::doubleValue).sum();
    }

    public List<Double> each(String... names) {
        return Stream.of(names).map(this::get).toList();
    }
}
