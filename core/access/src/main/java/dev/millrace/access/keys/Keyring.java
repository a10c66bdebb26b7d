package dev.millrace.access.keys;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.base.FileWatch;
import dev.millrace.base.Futures;
import dev.millrace.base.Gcm;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.crypto.SecretKey;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The master keys in a local file. Each serves every account and region, under an ARN of that scope.
 *
 * <pre>
 * wrapped data key: random nonce (12), AES-GCM of the data key (32) and its context (16), tag (16)
 * </pre>
 */
public final class Keyring implements KeyService {
    private static final Logger LOG = LoggerFactory.getLogger(Keyring.class);

    private final KeyringFile file;
    private final boolean strict;
    private final InstantSource realClock;
    private final FileWatch watch = new FileWatch();

    private volatile Map<String, KeyringFile.Key> byName = Map.of();

    /** Unless {@code strict} is set, a missing key is created when a stream asks for it. */
    public Keyring(KeyringFile file, boolean strict, InstantSource realClock) throws IOException {
        this.file = file;
        this.strict = strict;
        this.realClock = realClock;
        load();
    }

    /** Reloads the file if it has changed, and returns whether it had. */
    public synchronized boolean refresh() {
        try {
            if (watch.hasChanged()) {
                load();
                return true;
            }
        } catch (IOException e) {
            LOG.error("The keys stay as they were: {}", e.getMessage());
        }
        return false;
    }

    boolean has(KeyName name) {
        return byName.containsKey(name.shortForm());
    }

    /** Reads the file again. May block. */
    synchronized void reread() {
        try {
            read();
        } catch (IOException e) {
            throw new KeyException(KeyException.Kind.UNAVAILABLE, "Cannot use the keyring: " + e);
        }
    }

    @Override
    public CompletableFuture<MasterKey> find(KeyName name) {
        KeyringFile.Key key = byName.get(name.shortForm());
        if (key == null) {
            return failedFuture(name.notFound());
        }
        KeyName own = new KeyName(name.scope(), new KeyName(name.scope(), key.id()).arn());
        return key.enabled()
                ? completedFuture(new MasterKey(own, key.managed() ? MasterKey.Home.MANAGED : MasterKey.Home.KEYRING))
                : failedFuture(KeyException.disabled(own.text()));
    }

    @Override
    public synchronized MasterKey admit(KeyName name) {
        try {
            load();
            if (!byName.containsKey(name.shortForm()) && (!strict || name.namesManagedKey())) {
                add(name.shortForm());
                load();
            }
        } catch (IOException | IllegalArgumentException e) {
            throw new KeyException(KeyException.Kind.UNAVAILABLE, "Cannot use the keyring: " + e);
        }
        return Futures.await(find(name));
    }

    private void add(String name) {
        try {
            file.ensure(name, realClock.millis());
        } catch (IOException e) {
            String remedy = name.startsWith(KeyName.ALIAS)
                    ? "Add it with 'millrace keys create " + name + "'."
                    : "Use a key from 'millrace keys create'.";
            throw new KeyException(
                    KeyException.Kind.NOT_FOUND,
                    "The keyring has no key " + name + ", and the server cannot write to it (" + e + "). " + remedy);
        }
    }

    @Override
    public Generated generate(MasterKey key, KeyContext context) {
        byte[] secret = new byte[DATA_KEY_BYTES];
        byte[] nonce = new byte[Gcm.NONCE_BYTES];
        SecureRandom random = new SecureRandom();
        random.nextBytes(secret);
        random.nextBytes(nonce);
        byte[] content = bind(secret, context);
        byte[] wrapped = ByteBuffer.allocate(nonce.length + content.length + Gcm.TAG_BYTES)
                .put(nonce)
                .put(content)
                .array();
        new Gcm().seal(secretOf(key), nonce, wrapped, nonce.length);
        return new Generated(secret, wrapped);
    }

    @Override
    public byte[] unwrap(MasterKey key, KeyContext context, byte[] wrapped) {
        byte[] content = new byte[Math.max(wrapped.length, DATA_KEY_BYTES)];
        int length = new Gcm()
                .open(
                        secretOf(key),
                        Arrays.copyOf(wrapped, Gcm.NONCE_BYTES),
                        ByteBuffer.wrap(wrapped).position(Math.min(wrapped.length, Gcm.NONCE_BYTES)),
                        content);
        byte[] secret = Arrays.copyOf(content, DATA_KEY_BYTES);
        if (length < 0 || !Arrays.equals(Arrays.copyOf(content, length), bind(secret, context))) {
            throw new KeyException(
                    KeyException.Kind.INVALID_STATE,
                    "The keyring's " + key.name().text() + " is not the key that this data was encrypted under.");
        }
        return secret;
    }

    private static byte[] bind(byte[] secret, KeyContext context) {
        byte[] binding = context.forKeyring();
        return ByteBuffer.allocate(secret.length + binding.length)
                .put(secret)
                .put(binding)
                .array();
    }

    private SecretKey secretOf(MasterKey key) {
        KeyringFile.Key found = byName.get(key.name().shortForm());
        if (found == null) {
            throw key.name().notFound();
        }
        return Gcm.keyOf(Base64.getDecoder().decode(found.secret()));
    }

    private synchronized void load() throws IOException {
        watch.noting(file.path());
        read();
    }

    private synchronized void read() throws IOException {
        Map<String, KeyringFile.Key> loaded = new HashMap<>();
        for (KeyringFile.Key key : file.read()) {
            loaded.put(key.id(), key);
            key.aliases().forEach(alias -> loaded.put(alias, key));
        }
        byName = loaded;
    }
}
