package dev.millrace.streams.catalog;

import dev.millrace.store.LogId;
import dev.millrace.streams.naming.StreamArn;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** A value for each stream in use, which this node keeps in memory and can afford to lose. */
public final class PerStream<T> {
    private final Catalog catalog;
    private final Function<DataStream, T> create;
    private final Map<LogId, Kept<T>> kept = new ConcurrentHashMap<>();

    private record Kept<T>(StreamArn arn, T value) {}

    public PerStream(Catalog catalog, Function<DataStream, T> create) {
        this.catalog = catalog;
        this.create = create;
    }

    public T of(DataStream stream) {
        return kept.computeIfAbsent(stream.log(), log -> new Kept<>(stream.arn(), create.apply(stream)))
                .value();
    }

    /** Drops the values of deleted streams, and passes each other value to {@code tidy} with its current stream. */
    public void sweep(BiConsumer<T, DataStream> tidy) {
        kept.forEach((log, entry) -> catalog.find(entry.arn(), log)
                .ifPresentOrElse(stream -> tidy.accept(entry.value(), stream), () -> kept.remove(log)));
    }
}
