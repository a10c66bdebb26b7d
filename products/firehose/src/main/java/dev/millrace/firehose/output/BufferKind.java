package dev.millrace.firehose.output;

import dev.millrace.delivery.spi.Batch;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a buffer of the spool holds. A buffer's name begins with its kind, as in {@code shard/3}. This is a stored format. */
public enum BufferKind {
    /** The records of one source shard. */
    SHARD("shard/"),
    /** Those of one prefix, under dynamic partitioning. */
    PARTITION("prefix/"),
    /** Those for one Iceberg table. */
    TABLE("table/"),
    /** Lines of the error output, of one type. */
    ERRORS("errors/");

    private final String start;

    BufferKind(String start) {
        this.start = start;
    }

    public String named(Object rest) {
        return start + rest;
    }

    public boolean includes(@Nullable String name) {
        return name != null && name.startsWith(start);
    }

    /** Returns what {@link #named} was given, if the part is a buffer of this kind. */
    public Optional<String> restOf(Batch.Part part) {
        return Optional.ofNullable(part.buffer()).filter(this::includes).map(name -> name.substring(start.length()));
    }
}
