package dev.millrace.access.keys;

import dev.millrace.store.LogId;
import dev.millrace.store.State;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Finds out offline whether stored data keys unwrap. It only reads the keyring, and calls no KMS endpoint. */
public final class KeyCheck {
    private final Set<Finding> damage = new LinkedHashSet<>();
    private final Set<Finding> notes = new LinkedHashSet<>();
    private final Set<String> atKms = new TreeSet<>();
    private @Nullable Keyring keyring;
    private long unwrapped;

    /** {@code owner} is null if it concerns the whole keyring. */
    public record Finding(@Nullable String owner, String problem) {}

    /** Throws if the file exists but cannot be read. */
    public KeyCheck(Path file) throws IOException {
        try {
            keyring = new Keyring(new KeyringFile(file), true, InstantSource.fixed(Instant.EPOCH));
        } catch (FileSystemException e) {
            throw e;
        } catch (IOException e) {
            damage.add(new Finding(null, String.valueOf(e.getMessage())));
        }
    }

    /** Checks the data keys of every log. {@code owners} names those logs that have an ARN. */
    public void checkLogs(State state, Map<LogId, String> owners) {
        DataKeys.forEach(state, (log, key) -> check(owners.getOrDefault(log, "log " + log), key, KeyContext.of(log)));
    }

    /** Checks one data key. Reports at most one finding for each owner and master key. */
    public void check(String owner, WrappedKey key, KeyContext context) {
        KeyName master = key.master().name();
        if (key.master().home() == MasterKey.Home.KMS) {
            atKms.add(master.text());
        } else if (keyring == null || !keyring.has(master)) {
            damage.add(new Finding(owner, "the master key " + master.text() + " is missing"));
        } else {
            try {
                key.unwrapAt(keyring, context);
                unwrapped++;
                if (keyring.find(master).isCompletedExceptionally()) {
                    notes.add(new Finding(owner, "the master key " + master.text() + " is disabled"));
                }
            } catch (KeyException | IllegalArgumentException e) {
                damage.add(new Finding(owner, "the master key " + master.text() + " does not decrypt the data"));
            }
        }
    }

    public List<Finding> damage() {
        return List.copyOf(damage);
    }

    public List<Finding> notes() {
        return List.copyOf(notes);
    }

    /** Returns the ARNs of the master keys that are at a KMS endpoint, and so were not checked. */
    public List<String> atKms() {
        return List.copyOf(atKms);
    }

    /** Returns how many data keys were unwrapped. */
    public long unwrapped() {
        return unwrapped;
    }
}
