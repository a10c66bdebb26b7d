package dev.millrace.server.declared;

import dev.millrace.store.Item;
import dev.millrace.store.Store;
import dev.millrace.store.Transaction;
import dev.millrace.wire.AwsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the configuration file's declarations at the start. The nodes of a cluster do so one at a time. */
public final class Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final String LOCK = AppliedEntry.PREFIX + "lock";
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration BUSY_TIMEOUT = Duration.ofSeconds(30);
    // The holder rewrites the lock before each attempt. A holder that has not done so for this long is considered dead.
    private static final Duration LOCK_TIMEOUT = Duration.ofSeconds(60);
    private static final Set<String> BUSY = Set.of("ResourceInUseException", "ConcurrentModificationException");

    private final Store store;
    private final List<Reconciliation> entries;

    public Reconciler(List<Declaration> declarations, ServiceApis apis, Store store, String operatorAccount) {
        this.store = store;
        this.entries = declarations.stream()
                .map(declaration -> new Reconciliation(declaration, apis, store, operatorAccount))
                .toList();
    }

    /**
     * Creates and changes what the entries ask for.
     *
     * @throws AwsException with a line for each refusal. Refusals that can be foreseen are thrown before anything is
     *     changed
     */
    public void run() {
        if (entries.isEmpty()) {
            return;
        }
        refuse(duplicates());
        store.state().catchUp();
        if (entries.stream().allMatch(Reconciliation::isSettled)) {
            return;
        }
        lock();
        try {
            refuse(entries.stream().flatMap(entry -> entry.check().stream()).toList());
            refuse(applyAll());
        } finally {
            store.state().update(transaction -> transaction.delete(LOCK));
        }
    }

    private List<String> duplicates() {
        Set<String> keys = new HashSet<>();
        return entries.stream()
                .filter(entry -> !(entry.declaration().wanted() instanceof DeclaredParent) && !keys.add(entry.key()))
                .map(Reconciliation::declaration)
                .map(twice -> twice.place() + ": " + twice.wanted().title() + " is declared twice")
                .toList();
    }

    private List<String> applyAll() {
        List<String> created = new ArrayList<>();
        List<String> refusals = new ArrayList<>();
        for (Reconciliation entry : entries) {
            try {
                if (applyWhenIdle(entry)) {
                    created.add(entry.declaration().wanted().title());
                }
            } catch (AwsException e) {
                if (e.status() >= 500) {
                    throw e;
                }
                refusals.add(e.getMessage());
            }
        }
        if (!created.isEmpty()) {
            LOG.info("Declared, absent, and now created: {}", created);
        }
        return refusals;
    }

    /** A resource that is being created, updated or deleted takes no change. */
    private boolean applyWhenIdle(Reconciliation entry) {
        long start = System.nanoTime();
        while (true) {
            try {
                if (!store.cluster().isAlone()) {
                    store.state().update(Reconciler::writeLock);
                }
                return entry.apply();
            } catch (AwsException e) {
                if (!BUSY.contains(e.type()) || System.nanoTime() - start > BUSY_TIMEOUT.toNanos()) {
                    throw e;
                }
                LockSupport.parkNanos(POLL.toNanos());
            }
        }
    }

    private void lock() {
        long seen = Item.ABSENT;
        long seenAt = System.nanoTime();
        while (true) {
            store.state().catchUp();
            long version = store.state().versionOf(LOCK);
            if (version != seen) {
                seen = version;
                seenAt = System.nanoTime();
            }
            Transaction transaction = new Transaction().expect(LOCK, version);
            writeLock(transaction);
            boolean free = version == Item.ABSENT
                    || store.cluster().isAlone()
                    || System.nanoTime() - seenAt > LOCK_TIMEOUT.toNanos();
            if (free && store.state().commit(transaction)) {
                return;
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    private static void writeLock(Transaction transaction) {
        transaction.put(LOCK, new byte[] {1});
    }

    private static void refuse(List<String> refusals) {
        if (!refusals.isEmpty()) {
            throw AwsException.validation(String.join("\n", refusals));
        }
    }
}
