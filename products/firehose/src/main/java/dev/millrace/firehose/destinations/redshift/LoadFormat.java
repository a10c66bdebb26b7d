package dev.millrace.firehose.destinations.redshift;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toCollection;

import dev.millrace.firehose.model.FirehoseErrors;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;

/** The format of the staged objects, from those of Redshift's COPY options that a load into PostgreSQL supports. */
record LoadFormat(Kind kind, char delimiter, boolean gzip) {
    enum Kind {
        DELIMITED,
        CSV,
        JSON
    }

    /** Throws AWS's error for any other option. */
    static LoadFormat of(List<String> options) {
        Deque<String> rest =
                options.stream().filter(word -> !word.matches("(?i)AS|FORMAT")).collect(toCollection(ArrayDeque::new));
        Kind kind = Kind.DELIMITED;
        String delimiter = null;
        boolean gzip = false;
        while (!rest.isEmpty()) {
            String option = rest.remove().toUpperCase(Locale.ROOT);
            switch (option) {
                case "GZIP" -> gzip = true;
                case "CSV" -> kind = Kind.CSV;
                case "DELIMITER" -> delimiter = literalAfter(option, rest).replace("\\t", "\t");
                case "JSON" -> {
                    FirehoseErrors.require(
                            literalAfter(option, rest).equalsIgnoreCase("auto"),
                            "A load into PostgreSQL takes JSON only with 'auto'.");
                    kind = Kind.JSON;
                }
                default ->
                    throw FirehoseErrors.invalid(
                            "The option " + option
                                    + " is not supported for a load into PostgreSQL, which takes DELIMITER, CSV, JSON 'auto' and GZIP.");
            }
        }
        FirehoseErrors.require(
                delimiter == null || (kind != Kind.JSON && delimiter.matches("[\\t -~&&[^\"\\\\']]")),
                "DELIMITER must be one ASCII character other than a quote or a backslash, and cannot go with JSON.");
        return new LoadFormat(kind, delimiter != null ? delimiter.charAt(0) : kind == Kind.CSV ? ',' : '|', gzip);
    }

    private static String literalAfter(String option, Deque<String> rest) {
        String literal = requireNonNullElse(rest.poll(), "");
        FirehoseErrors.require(literal.startsWith("'"), option + " must be followed by text in single quotes.");
        return literal.substring(1, literal.length() - 1);
    }
}
