package dev.millrace.access.keys;

import dev.millrace.base.Futures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds master keys in the keyring or at the KMS endpoint. Stand-ins for AWS managed keys are always in the keyring.
 * Its methods fail with a {@link KeyException}.
 *
 * @param keyringIsShared whether all current nodes have the same keyring
 * @param threads where tasks may block
 */
public record Keys(Keyring keyring, @Nullable Kms kms, BooleanSupplier keyringIsShared, Executor threads) {
    /** How long an answer of KMS is cached, in service time. Kinesis caches for about as long. */
    static final long TRUST_MILLIS = 300_000;

    /** Completes with the key, if it can be used. Does not block. */
    public CompletableFuture<MasterKey> find(KeyName name) {
        return findAt(serviceOf(name), name);
    }

    /** Another node, or {@code millrace keys}, may have made a key since the keyring was last read. */
    private CompletableFuture<MasterKey> findAt(KeyService service, KeyName name) {
        return service instanceof Keyring && !keyring.has(name)
                ? CompletableFuture.runAsync(keyring::reread, threads).thenCompose(read -> keyring.find(name))
                : service.find(name);
    }

    /**
     * Returns the key that a stream is about to start using, if it can be used. May block.
     *
     * @param managedAlias the alias of the one AWS managed key that the stream's service may use
     */
    public MasterKey admit(KeyName name, String managedAlias) {
        String text = name.text();
        if (!KeyName.hasValidForm(text)
                || (text.startsWith("arn:")
                        && !text.split(":", -1)[3].equals(name.scope().region()))) {
            throw name.notFound();
        }
        if (name.namesManagedKey() && !name.shortForm().equals(managedAlias)) {
            throw new KeyException(KeyException.Kind.ACCESS_DENIED, text + " is another service's AWS managed key.");
        }
        KeyService service = serviceOf(name);
        if (service instanceof Keyring && !keyringIsShared.getAsBoolean()) {
            throw new KeyException(
                    KeyException.Kind.INVALID_STATE,
                    "Each node has a keyring of its own, so the others could not read the records. Start them all with the same --keyring.");
        }
        return service.admit(name);
    }

    /** Whether a key is known to be one that AWS would manage, by its alias or by its id. Does not block. */
    public boolean isManaged(KeyName name) {
        return name.namesManagedKey()
                || keyring.find(name)
                        .handle((key, failure) -> key != null && key.home() == MasterKey.Home.MANAGED)
                        .join();
    }

    /** Checks that a key is usable, and returns the service that holds it. May block. */
    KeyService usable(MasterKey key) {
        KeyService home = homeOf(key);
        Futures.await(findAt(home, key.name()));
        return home;
    }

    KeyService homeOf(MasterKey key) {
        KeyService home = key.home() == MasterKey.Home.KMS ? kms : keyring;
        if (home == null) {
            throw new KeyException(
                    KeyException.Kind.NOT_FOUND,
                    key.name().text() + " is at a KMS endpoint, and this server has no --kms-endpoint.");
        }
        return home;
    }

    void sweep() {
        if (kms != null) {
            kms.sweep();
        }
    }

    private KeyService serviceOf(KeyName name) {
        return kms == null || name.namesManagedKey() ? keyring : kms;
    }
}
