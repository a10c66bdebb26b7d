package dev.millrace.delivery.engine;

import dev.millrace.access.Access;
import dev.millrace.access.Audit;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.Keyring;
import dev.millrace.access.keys.KeyringFile;
import dev.millrace.access.keys.Keys;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.store.Store;
import dev.millrace.streams.catalog.Catalog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** Makes engines that check no credentials, and read on the calling thread. */
public final class Engines {
    private Engines() {}

    public static Engine on(Store store, Catalog catalog, Checkpoints checkpoints, Path scratch, long batchBytes) {
        try {
            Keyring keyring = new Keyring(new KeyringFile(scratch.resolve("keyring.json")), false, store.clock());
            return new Engine(
                    new EncryptingStore(store, new Keys(keyring, null, () -> true, Runnable::run), Runnable::run),
                    new Access(new Audit(line -> {}, store.clock()), store.clock()),
                    catalog,
                    checkpoints,
                    new DeliveryActivities(1000),
                    Runnable::run,
                    scratch,
                    batchBytes,
                    () -> false);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
