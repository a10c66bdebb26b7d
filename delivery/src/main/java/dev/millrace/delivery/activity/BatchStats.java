package dev.millrace.delivery.activity;

import dev.millrace.base.metrics.Amount;
import dev.millrace.base.metrics.Volume;
import dev.millrace.iceberg.catalog.TableName;
import dev.millrace.iceberg.tables.DeliveryTable;
import dev.millrace.objects.ObjectId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What the attempts at one batch have done. Each entry has a name that is the same at every attempt, and replaces the
 * last of that name, so a batch counts once however often it is tried. Any thread may write to it.
 */
public final class BatchStats {
    private final Map<String, Amount> ofSource = new HashMap<>();
    private final Map<String, Amount> staged = new HashMap<>();
    private final Map<String, Volume> read = new HashMap<>();
    private final Map<String, Amount> offered = new HashMap<>();
    private final Map<ObjectId, Long> sizes = new LinkedHashMap<>();
    private final Map<ObjectId, Refused> refused = new HashMap<>();
    private final Map<String, WrittenOutput> snapshots = new LinkedHashMap<>();

    private long dropped;

    private record Refused(String reason, Amount amount) {}

    /** The batch as a whole. */
    record Balance(
            Volume read,
            long unpacked,
            Amount delivered,
            Map<String, Amount> failed,
            long dropped,
            List<WrittenOutput> products) {}

    /** Notes what a part of the source was measured to hold. If a replay finds it delivered, it counts as that. */
    public synchronized void expectOfSource(String part, Amount measured) {
        ofSource.put(part, measured);
    }

    /** As {@link #expectOfSource}, for records that were counted as read when they were staged. */
    public synchronized void expectStaged(String part, Amount amount) {
        staged.put(part, amount);
    }

    /** Notes the records of some parts together, as the source gave them. */
    public synchronized void read(List<String> parts, Volume volume) {
        parts.forEach(part -> read.put(part, Volume.NONE));
        parts.stream().findFirst().ifPresent(first -> read.put(first, volume));
    }

    /** Notes records that reached the sink, with aggregates unpacked. Those that it does not refuse are delivered. */
    public synchronized void offered(String part, Amount amount) {
        offered.put(part, amount);
    }

    /** As {@link #offered(String, Amount)}, for some parts together. */
    public synchronized void offered(List<String> parts, Amount amount) {
        parts.forEach(part -> offered.put(part, Amount.NONE));
        parts.stream().findFirst().ifPresent(first -> offered.put(first, amount));
    }

    /** Adds records that the user's function has dropped. Unlike the other entries, each must be noted only once. */
    public synchronized void dropped(int records) {
        dropped += records;
    }

    /** Takes a part out of the batch. */
    public synchronized void forget(String part) {
        Stream.of(ofSource, staged, read, offered).forEach(entries -> entries.remove(part));
    }

    /** Returns how many fewer records the source gave than it was measured to hold. */
    public synchronized long recordsMissing() {
        double given = ofSource.keySet().stream()
                .mapToDouble(part -> readOf(part).records())
                .sum();
        return Math.max(0, sum(ofSource.values()).records() - (long) given);
    }

    public synchronized void wrote(ObjectId object, long bytes) {
        sizes.put(object, bytes);
    }

    /** Notes that an object reports records which could not be delivered. */
    public synchronized void refused(ObjectId report, String reason, Amount amount) {
        refused.put(report, new Refused(reason, amount));
        sizes.putIfAbsent(report, 0L);
    }

    /** As {@link #refused}, for all that was offered of some parts. */
    public synchronized void refusedWhole(ObjectId report, String reason, List<String> parts) {
        refused(report, reason, parts.stream().map(this::offeredOf).reduce(Amount.NONE, Amount::plus));
    }

    public synchronized void deleted(ObjectId object) {
        sizes.remove(object);
        refused.remove(object);
    }

    public synchronized void committed(TableName table, DeliveryTable.Commit commit) {
        snapshots.put(
                table.toString(),
                new WrittenOutput(
                        WrittenOutput.Kind.SNAPSHOT,
                        table.toString(),
                        Long.toString(commit.snapshot()),
                        commit.rows(),
                        commit.bytes(),
                        0));
    }

    synchronized Balance balance(long nowMillis) {
        Map<String, Amount> failed = new HashMap<>();
        refused.values().forEach(some -> failed.merge(some.reason(), some.amount(), Amount::plus));
        List<WrittenOutput> products = new ArrayList<>();
        sizes.forEach((object, bytes) -> {
            Refused errors = refused.get(object);
            products.add(
                    errors == null
                            ? new WrittenOutput(WrittenOutput.Kind.OBJECT, object.toString(), null, 0, bytes, nowMillis)
                            : new WrittenOutput(
                                    WrittenOutput.Kind.ERRORS,
                                    object.toString(),
                                    errors.reason(),
                                    errors.amount().records(),
                                    bytes,
                                    nowMillis));
        });
        snapshots
                .values()
                .forEach(one -> products.add(new WrittenOutput(
                        one.kind(), one.place(), one.detail(), one.records(), one.bytes(), nowMillis)));
        Volume allRead = ofSource.keySet().stream().map(this::readOf).reduce(Volume.NONE, Volume::plus);
        Amount allOffered = sum(Stream.concat(ofSource.keySet().stream(), staged.keySet().stream())
                .map(this::offeredOf)
                .toList());
        return new Balance(
                allRead,
                Math.max(
                        0,
                        allOffered.records()
                                - (long) allRead.records()
                                - sum(staged.values()).records()),
                allOffered.minus(sum(failed.values())),
                failed,
                dropped,
                products);
    }

    private Volume readOf(String part) {
        Amount expected = ofSource.getOrDefault(part, Amount.NONE);
        return read.getOrDefault(part, new Volume((double) expected.records(), (double) expected.bytes(), 0, 0, 0));
    }

    private Amount offeredOf(String part) {
        return offered.getOrDefault(part, ofSource.getOrDefault(part, staged.getOrDefault(part, Amount.NONE)));
    }

    private static Amount sum(Collection<Amount> amounts) {
        return amounts.stream().reduce(Amount.NONE, Amount::plus);
    }
}
