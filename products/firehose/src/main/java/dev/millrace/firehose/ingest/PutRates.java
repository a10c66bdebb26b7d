package dev.millrace.firehose.ingest;

import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.RegionalLimits;
import dev.millrace.store.Store;
import dev.millrace.streams.limits.TokenBucket;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** AWS's Direct PUT limits for each stream. The nodes of a cluster broadcast their charges, as they do for shards. */
public final class PutRates {
    // Older charges are ignored, because the buckets' refills since then would already have paid for them.
    private static final long MAX_CHARGE_AGE_MILLIS = 2000;

    private final InstantSource clock;
    private final Map<FirehoseArn, Allowance> allowances = new ConcurrentHashMap<>();
    private final Consumer<Charges> others;

    /** A message between nodes. */
    private record Charges(long millis, List<StreamCharges> streams) {}

    private record StreamCharges(FirehoseArn arn, List<Long> amounts) {}

    /** One stream's token buckets. */
    static final class Allowance {
        private final TokenBucket bytes;
        private final TokenBucket requests;
        private final TokenBucket records;

        private Allowance(FirehoseArn stream) {
            RegionalLimits.Rates rates = RegionalLimits.ratesIn(stream.scope().region());
            bytes = new TokenBucket(rates.bytes());
            requests = new TokenBucket(rates.requests());
            records = new TokenBucket(rates.records());
        }

        synchronized boolean admitRequest(long nowMillis) {
            return requests.tryTakeOne(nowMillis);
        }

        /** A refused record costs nothing. */
        synchronized boolean admitRecord(int size, long nowMillis) {
            boolean fits = bytes.allows(size, nowMillis) && records.tryTakeOne(nowMillis);
            if (fits) {
                bytes.take(size);
            }
            return fits;
        }

        private synchronized List<Long> takeCharges() {
            return all().stream().map(TokenBucket::takeUnshared).toList();
        }

        private synchronized void charge(List<Long> amounts, long nowMillis) {
            for (int index = 0; index < Math.min(amounts.size(), all().size()); index++) {
                all().get(index).chargeFromElsewhere(amounts.get(index), nowMillis);
            }
        }

        private synchronized boolean isFull(long nowMillis) {
            return all().stream().allMatch(bucket -> bucket.isFull(nowMillis));
        }

        private List<TokenBucket> all() {
            return List.of(bytes, requests, records);
        }
    }

    public PutRates(Store store) {
        clock = store.clock();
        others = store.cluster().registerBroadcast("firehose-charges", Charges.class, this::receive);
    }

    Allowance of(FirehoseArn stream) {
        return allowances.computeIfAbsent(stream, Allowance::new);
    }

    /** Drops the full allowances, since a new one starts full. */
    public void sweep() {
        long now = clock.millis();
        allowances.values().removeIf(allowance -> allowance.isFull(now));
    }

    /** Tells the other nodes what this one has admitted since the last call. */
    public void share() {
        List<StreamCharges> charged = allowances.entrySet().stream()
                .map(stream ->
                        new StreamCharges(stream.getKey(), stream.getValue().takeCharges()))
                .filter(stream -> stream.amounts().stream().anyMatch(amount -> amount > 0))
                .toList();
        if (!charged.isEmpty()) {
            others.accept(new Charges(clock.millis(), charged));
        }
    }

    private void receive(Charges charges) {
        long now = clock.millis();
        if (now - charges.millis() < MAX_CHARGE_AGE_MILLIS) {
            charges.streams().forEach(stream -> of(stream.arn()).charge(stream.amounts(), now));
        }
    }
}
