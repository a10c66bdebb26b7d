package dev.millrace.acceptance.accounting;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One delivery with a source of its own, and the ways to see where its records went.
 *
 * @param name its label in the metrics
 * @param job its name in a flush and in the log
 * @param outcomes what its settings can do to a record
 * @param delivered gives texts that hold the ids at the destination
 * @param failed gives texts that hold the ids in the error output
 */
record Pipeline(
        String name,
        String job,
        Source source,
        Set<Outcome> outcomes,
        Runnable delete,
        Supplier<Stream<String>> delivered,
        Supplier<Stream<String>> failed) {

    private static final Pattern ID = Pattern.compile("(?:\"id\":|\"partitionKey\":\"[A-Z]+-)(\\d+)");

    /** What becomes of a record while the destination works. */
    enum Outcome {
        DELIVERED,
        FAILED,
        DROPPED
    }

    record Event(long id, Outcome outcome) {
        String key() {
            return outcome + "-" + id;
        }

        /** That of a record that must fail is not JSON. */
        String text() {
            return "{\"id\":" + id
                    + switch (outcome) {
                        case DELIVERED -> ",\"at\":\"2026-03-01T10:30:00Z\"}\n";
                        case FAILED -> ",FAILED\n";
                        case DROPPED -> ",\"DROPPED\":true}\n";
                    };
        }
    }

    interface Source {
        /** Returns whether the record is acknowledged. */
        boolean put(Event event) throws Exception;

        /** Deletes the source, if that can be done while a delivery reads it. */
        default void delete() throws Exception {}

        /** Makes it anew if its deletion has ended. */
        default void recreate() {}

        /** Whether its records are in the server's data directory. */
        default boolean isInBackup() {
            return true;
        }
    }

    static List<Long> idsIn(Supplier<Stream<String>> texts) {
        return texts.get()
                .flatMap(text -> ID.matcher(text).results())
                .map(match -> Long.valueOf(match.group(1)))
                .toList();
    }
}
