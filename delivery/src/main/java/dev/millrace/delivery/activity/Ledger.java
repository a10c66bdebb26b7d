package dev.millrace.delivery.activity;

import dev.millrace.base.metrics.Volume;
import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.lake.tables.DeliveryTable;
import dev.millrace.lake.tables.TableName;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the attempts at one batch have done. Each entry has a name that is the same at every attempt, and replaces the
 * last of that name, so a batch counts once however often it is tried. Any thread may write to it.
 */
public final class Ledger {
    private final Map<String, Volume> read = new HashMap<>();
    private final Map<String, Amount> offered = new HashMap<>();
    private final Map<ObjectId, Long> sizes = new LinkedHashMap<>();
    private final Map<ObjectId, Refused> refused = new HashMap<>();
    private final Map<String, Product> snapshots = new LinkedHashMap<>();

    private record Refused(String reason, Amount amount) {}

    /** The batch as a whole. */
    record Balance(Volume read, Amount delivered, Map<String, Amount> failed, List<Product> products) {}

    /** Notes records as the source gave them. */
    public synchronized void read(String part, Volume volume) {
        read.put(part, volume);
    }

    /** Notes records that reached the sink, with aggregates unpacked. Those that it does not refuse are delivered. */
    public synchronized void offered(String part, Amount amount) {
        offered.put(part, amount);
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
        refused(
                report,
                reason,
                parts.stream()
                        .map(part -> offered.getOrDefault(part, Amount.NONE))
                        .reduce(Amount.NONE, Amount::plus));
    }

    public synchronized void deleted(ObjectId object) {
        sizes.remove(object);
        refused.remove(object);
    }

    public synchronized void committed(TableName table, DeliveryTable.Commit commit) {
        snapshots.put(
                table.toString(),
                new Product(
                        Product.Kind.SNAPSHOT,
                        table.toString(),
                        Long.toString(commit.snapshot()),
                        commit.rows(),
                        commit.bytes(),
                        0));
    }

    synchronized Balance balance(long nowMillis) {
        Map<String, Amount> failed = new HashMap<>();
        refused.values().forEach(some -> failed.merge(some.reason(), some.amount(), Amount::plus));
        List<Product> products = new ArrayList<>();
        sizes.forEach((object, bytes) -> {
            Refused errors = refused.get(object);
            products.add(
                    errors == null
                            ? new Product(Product.Kind.OBJECT, object.toString(), null, 0, bytes, nowMillis)
                            : new Product(
                                    Product.Kind.ERRORS,
                                    object.toString(),
                                    errors.reason(),
                                    errors.amount().records(),
                                    bytes,
                                    nowMillis));
        });
        snapshots
                .values()
                .forEach(one -> products.add(
                        new Product(one.kind(), one.place(), one.detail(), one.records(), one.bytes(), nowMillis)));
        return new Balance(
                read.values().stream().reduce(Volume.NONE, Volume::plus),
                sum(offered.values()).minus(sum(failed.values())),
                failed,
                products);
    }

    private static Amount sum(Collection<Amount> amounts) {
        return amounts.stream().reduce(Amount.NONE, Amount::plus);
    }
}
