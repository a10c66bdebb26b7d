package dev.millrace.lake.tables;

import dev.millrace.lake.buckets.ObjectId;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/**
 * One try at one batch of one writer. Every file that it writes starts with its name.
 *
 * <p>An attempt never reuses the names of an earlier one, whose commit may still be on its way to the catalog. The
 * table's properties record the last batch and the attempt that won it. Unlike a snapshot's summary, they outlive other
 * engines' compaction and expiry.
 */
record Attempt(UUID writer, long batch, String id) {
    /** Stands for the last attempt at a table that has taken no batch. */
    static Attempt none(UUID writer) {
        return new Attempt(writer, 0, "");
    }

    static Attempt next(UUID writer, long batch) {
        return new Attempt(
                writer,
                batch,
                HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()));
    }

    /** Returns the attempt that the table took last, or nothing if the table is not this writer's. */
    static Optional<Attempt> lastOf(UUID writer, Map<String, String> properties) {
        return Optional.ofNullable(properties.get(property(writer, "batch")))
                .filter(batch -> batch.matches("\\d{1,18}"))
                .map(batch -> new Attempt(
                        writer, Long.parseLong(batch), properties.getOrDefault(property(writer, "attempt"), "")));
    }

    Map<String, String> asProperties() {
        return Map.of(property(writer, "batch"), Long.toString(batch), property(writer, "attempt"), id);
    }

    String fileName(String rest) {
        return batchPrefix() + id + "-" + rest;
    }

    boolean wrote(ObjectId file) {
        return file.fileName().startsWith(fileName(""));
    }

    /** Whether another attempt at this batch wrote the file. */
    boolean superseded(ObjectId file) {
        return file.fileName().startsWith(batchPrefix()) && !wrote(file);
    }

    /** Whether this writer wrote the file for this batch or an earlier one. */
    boolean isLaterThanOrWith(ObjectId file) {
        String[] parts = file.fileName().replace(writer + "-", "").split("-", 2);
        return file.fileName().startsWith(writer + "-")
                && parts[0].matches("\\d{1,18}")
                && Long.parseLong(parts[0]) <= batch;
    }

    private String batchPrefix() {
        return writer + "-" + batch + "-";
    }

    private static String property(UUID writer, String name) {
        return "millrace.delivery." + writer + "." + name;
    }
}
