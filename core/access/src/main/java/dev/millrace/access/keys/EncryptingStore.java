package dev.millrace.access.keys;

import dev.millrace.access.Authority;
import dev.millrace.base.PeriodicWork;
import dev.millrace.base.metrics.Readings;
import dev.millrace.store.Cluster;
import dev.millrace.store.Entry;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.Receipt;
import dev.millrace.store.ServiceClock;
import dev.millrace.store.State;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A store that encrypts records on request and decrypts them on every read. Services use only this store. */
public final class EncryptingStore implements Store {
    private final Store store;
    private final Keys keys;
    private final DataKeys dataKeys;
    private final Envelopes envelopes;
    private final Logs logs;
    // Ciphers are reused, because creating one and expanding its key costs more than encrypting a record.
    private final ThreadLocal<RecordCipher> ciphers = ThreadLocal.withInitial(RecordCipher::new);

    /** Data keys are created on {@code threads}, where tasks may block. */
    public EncryptingStore(Store store, Keys keys, Executor threads) {
        this.store = store;
        this.keys = keys;
        this.dataKeys = new DataKeys(store.state(), keys, store.clock(), threads);
        this.envelopes = new Envelopes(keys, store.clock());
        this.logs = logsReadBy(Authority.SERVER);
    }

    public Keys keys() {
        return keys;
    }

    /** Returns the envelope encryption for data outside the logs. */
    public Envelopes envelopes() {
        return envelopes;
    }

    /**
     * As {@link Logs#append}, but encrypts under {@code key} unless that is null. The caller must have just checked
     * that the key is usable. Does not block.
     */
    public CompletableFuture<Receipt> append(LogId log, @Nullable MasterKey key, List<Entry> entries) {
        return key == null
                ? logs.append(log, Logs.NO_DATA_KEY, entries)
                : dataKeys.forWriting(log, key)
                        .thenCompose(dataKey ->
                                logs.append(log, dataKey.number(), ciphers.get().seal(dataKey, entries)));
    }

    /** Returns a view of the logs that checks the reader's permission to use each record's key. */
    public Logs logsReadBy(Authority reader) {
        return new DecryptingLogs(store.logs(), dataKeys, reader);
    }

    /** Returns the master key of a record that was just read. May block. */
    public MasterKey masterOf(LogId log, int dataKey) {
        return dataKeys.masterOf(log, dataKey)
                .orElseThrow(() -> new StoreException("A data key of log " + log + " has expired"));
    }

    public PeriodicWork.Job housekeeping() {
        return new PeriodicWork.Job(Duration.ofSeconds(30), () -> {
            dataKeys.sweep();
            envelopes.sweep();
        });
    }

    @Override
    public Logs logs() {
        return logs;
    }

    @Override
    public State state() {
        return store.state();
    }

    @Override
    public ServiceClock clock() {
        return store.clock();
    }

    @Override
    public Cluster cluster() {
        return store.cluster();
    }

    @Override
    public void report(Readings readings) {
        store.report(readings);
    }

    @Override
    public void close() {
        store.close();
    }
}
