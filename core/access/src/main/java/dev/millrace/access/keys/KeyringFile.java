package dev.millrace.access.keys;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.millrace.base.DirectorySync;
import dev.millrace.base.PrivateFiles;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.UserPrincipal;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The file of a keyring, which a server and {@code millrace keys} may both change. It is replaced whole, under a lock.
 * An invalid change throws IllegalArgumentException, with a message for the user.
 */
public record KeyringFile(Path path) {
    private static final int VERSION = 1;
    private static final int MAX_KEYS = 10_000;

    /**
     * This is a stored format.
     *
     * @param secret 256 bits, in base64
     */
    public record Key(String id, List<String> aliases, boolean enabled, long createdMillis, String secret) {
        static Key generate(String id, List<String> aliases, long nowMillis) {
            byte[] secret = new byte[KeyService.DATA_KEY_BYTES];
            new SecureRandom().nextBytes(secret);
            return new Key(id, aliases, true, nowMillis, Base64.getEncoder().encodeToString(secret));
        }

        public boolean managed() {
            return aliases.stream().anyMatch(alias -> alias.startsWith(KeyName.MANAGED_ALIAS));
        }

        boolean hasName(String shortForm) {
            return id.equals(shortForm) || aliases.contains(shortForm);
        }

        Key withAliases(Stream<String> changed) {
            return new Key(id, changed.toList(), enabled, createdMillis, secret);
        }

        @Override
        public String toString() {
            return id;
        }
    }

    private record Content(int version, List<Key> keys) {}

    /** Returns no keys if there is no file. */
    public List<Key> read() throws IOException {
        byte[] bytes;
        try {
            bytes = Files.readAllBytes(path);
        } catch (NoSuchFileException e) {
            return List.of();
        }
        try {
            ObjectReader json = Jackson.mapper().reader(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES);
            JsonNode content = json.readTree(bytes);
            if (content.path("version").asInt() > VERSION) {
                throw new IOException("The keyring " + path + " was written by a newer Millrace");
            }
            if (content.isObject()) {
                return json.treeToValue(content, Content.class).keys();
            }
        } catch (JacksonException e) {
            // The parser's message is dropped, because it could quote a key.
        }
        throw new IOException(path + " is not a keyring, or is damaged");
    }

    /**
     * Adds a key, with an alias that must be unused. The alias may be that of an AWS managed key, for a server that
     * cannot create the key itself.
     */
    public Key create(@Nullable String alias, long nowMillis) throws IOException {
        Key key = Key.generate(
                UUID.randomUUID().toString(),
                Stream.ofNullable(alias).map(KeyringFile::aliasOf).toList(),
                nowMillis);
        changeForServer(keys -> {
            if (keys.stream().anyMatch(other -> key.aliases().stream().anyMatch(other::hasName))) {
                throw new IllegalArgumentException(key.aliases().get(0) + " belongs to a key already"
                        + (key.managed() ? "" : ". To move it, create a key without it, and use 'alias'"));
            }
            keys.add(key);
        });
        return key;
    }

    /** Gives a key an alias, and takes it from any other. */
    public void alias(String alias, String name) throws IOException {
        String moved = aliasOf(alias);
        if (KeyName.MANAGED_ALIASES.contains(moved)) {
            throw new IllegalArgumentException(moved + " is an AWS managed key's alias, which cannot be moved");
        }
        changeForServer(keys -> {
            int target = indexOf(name, keys);
            keys.replaceAll(key -> key.withAliases(key.aliases().stream().filter(other -> !other.equals(moved))));
            keys.set(
                    target,
                    keys.get(target).withAliases(Stream.concat(keys.get(target).aliases().stream(), Stream.of(moved))));
        });
    }

    public void setEnabled(String name, boolean enabled) throws IOException {
        changeForServer(keys -> {
            int target = indexOf(name, keys);
            Key key = keys.get(target);
            keys.set(target, new Key(key.id(), key.aliases(), enabled, key.createdMillis(), key.secret()));
        });
    }

    /** Adds a key of this id or alias, unless there is one. */
    void ensure(String shortForm, long nowMillis) throws IOException {
        boolean isAlias = shortForm.startsWith(KeyName.ALIAS);
        change(keys -> {
            if (keys.stream().noneMatch(key -> key.hasName(shortForm))) {
                keys.add(Key.generate(
                        isAlias ? UUID.randomUUID().toString() : shortForm,
                        isAlias ? List.of(shortForm) : List.of(),
                        nowMillis));
            }
        });
    }

    private static String aliasOf(String text) {
        String alias = text.startsWith(KeyName.ALIAS) ? text : KeyName.ALIAS + text;
        if (!KeyName.hasValidForm(alias)
                || (alias.startsWith(KeyName.MANAGED_ALIAS) && !KeyName.MANAGED_ALIASES.contains(alias))) {
            throw new IllegalArgumentException(
                    "'" + text
                            + "' is no valid alias. One has up to 250 letters, digits, '/', '_' and '-'. Only aws/firehose, aws/kinesis and aws/s3 start with aws/");
        }
        return alias;
    }

    private int indexOf(String name, List<Key> keys) {
        String shortForm = KeyName.shortFormOf(name);
        int index = IntStream.range(0, keys.size())
                .filter(at -> keys.get(at).hasName(shortForm) || keys.get(at).hasName(KeyName.ALIAS + shortForm))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("The keyring " + path + " has no key '" + name + "'"));
        if (keys.get(index).managed()) {
            throw new IllegalArgumentException("'" + name + "' stands for an AWS managed key, which cannot be changed");
        }
        return index;
    }

    /**
     * The server must be able to use files that root creates. They are given to the keyring's owner or, if there is no
     * keyring yet, to the owner of its directory.
     */
    private void changeForServer(Consumer<List<Key>> change) throws IOException {
        if (!PrivateFiles.isPosix(path)) {
            change(change);
            return;
        }
        UserPrincipal server = Files.getOwner(
                Files.exists(path)
                        ? path
                        : Files.createDirectories(path.toAbsolutePath().getParent()));
        try {
            change(change);
        } finally {
            Stream.of(path, sibling(".lock")).forEach(file -> PrivateFiles.offerTo(server, file));
        }
    }

    private void change(Consumer<List<Key>> change) throws IOException {
        Path directory = Files.createDirectories(path.toAbsolutePath().getParent());
        // The file lock keeps out other processes. This monitor keeps out other threads of this process.
        synchronized (KeyringFile.class) {
            try (FileChannel turn =
                    FileChannel.open(sibling(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                turn.lock();
                List<Key> keys = new ArrayList<>(read());
                change.accept(keys);
                if (keys.size() > MAX_KEYS) {
                    throw new IllegalArgumentException("A keyring holds at most " + MAX_KEYS + " keys");
                }
                write(new Content(VERSION, keys));
            }
        }
        // A record may be acknowledged under the key at once, so the entries of the file and of any new directory must
        // be durable.
        for (Path above = directory; above != null && Files.isWritable(above); above = above.getParent()) {
            DirectorySync.sync(above);
        }
    }

    private void write(Content content) throws IOException {
        Path temporary = sibling(".tmp");
        Files.deleteIfExists(temporary);
        PrivateFiles.createFile(temporary);
        // The keyring keeps its owner, so that the server can still use it after root has changed it.
        if (PrivateFiles.isPosix(path) && Files.exists(path)) {
            Files.setOwner(temporary, Files.getOwner(path));
        }
        Files.write(
                temporary,
                Jackson.mapper().writerWithDefaultPrettyPrinter().writeValueAsBytes(content),
                StandardOpenOption.WRITE,
                StandardOpenOption.SYNC);
        Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
    }

    private Path sibling(String suffix) {
        return path.resolveSibling(path.getFileName() + suffix);
    }
}
