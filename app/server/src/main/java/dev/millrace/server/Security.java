package dev.millrace.server;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.Access;
import dev.millrace.access.Audit;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.Keyring;
import dev.millrace.access.keys.KeyringFile;
import dev.millrace.access.keys.Keys;
import dev.millrace.access.keys.Kms;
import dev.millrace.base.FileWatch;
import dev.millrace.base.PrivateFiles;
import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.http.OutboundClient;
import dev.millrace.store.Store;
import dev.millrace.wire.http.Admission;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The access control, the audit log and the keyring of a running server. They are reloaded when the operator's files
 * change.
 */
final class Security implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Security.class);

    private final SecuritySettings settings;
    private final @Nullable AuditFile auditFile;
    private final Audit audit;
    private final Access access;
    private final Keyring keyring;
    private FileWatch identityFiles = new FileWatch();

    Security(SecuritySettings settings, Path data, InstantSource realClock) {
        this.settings = settings;
        // A copy or a mounted volume may have widened the permissions of these files. Files outside the data directory
        // are the operator's concern.
        Stream.of(SecuritySettings.keyringIn(data), data.resolve("audit.log"), data.resolve("tls/key.pem"))
                .forEach(PrivateFiles::restrict);
        try {
            keyring = new Keyring(
                    new KeyringFile(requireNonNullElse(settings.keyring(), SecuritySettings.keyringIn(data))),
                    settings.strictKeys() || settings.identities() != null,
                    realClock);
            auditFile = settings.auditLog() == null ? null : new AuditFile(settings.auditLog());
            audit = new Audit(auditFile == null ? line -> {} : auditFile::append, realClock);
            access = new Access(audit, realClock);
            if (settings.identities() != null) {
                access.define(settings.identities().read(identityFiles));
            }
        } catch (IOException | IllegalArgumentException e) {
            throw new StartException(
                    e instanceof FileSystemException ? "Cannot use " + e : String.valueOf(e.getMessage()), e);
        }
    }

    Access access() {
        return access;
    }

    Audit audit() {
        return audit;
    }

    Admission admission() {
        return new Admission(settings.networks(), settings.maxConnections(), audit::refusedConnection);
    }

    /** Wraps the store. Tasks may block on {@code threads}. */
    EncryptingStore encryptingStoreOver(Store store, OutboundClient client, Signer signer, Executor threads) {
        URI endpoint = settings.kmsEndpoint();
        Kms kms = endpoint == null
                ? null
                : new Kms(
                        endpoint,
                        (call, region) -> client.send(signer.sign(call, "kms", region)),
                        store.clock(),
                        threads);
        return new EncryptingStore(
                store,
                new Keys(
                        keyring,
                        kms,
                        () -> settings.keyring() != null || store.cluster().isAlone(),
                        threads),
                threads);
    }

    /** Reloads the files that have changed. An invalid file changes nothing. Call it from one thread only. */
    void refresh(Certificate certificate) {
        if (keyring.refresh()) {
            noteReload("keyring");
        }
        if (certificate.refresh()) {
            noteReload("certificate");
        }
        SecuritySettings.IdentitySource identities = settings.identities();
        if (identities != null && identityFiles.hasChanged()) {
            identityFiles = new FileWatch();
            try {
                access.define(identities.read(identityFiles));
                noteReload("credentials");
            } catch (IllegalArgumentException e) {
                LOG.error("The credentials stay as they were: {}", e.getMessage());
            }
        }
    }

    private void noteReload(String what) {
        LOG.info("Reloaded the {}", what);
        audit.reload(what);
    }

    @Override
    public void close() {
        if (auditFile != null) {
            auditFile.close();
        }
    }
}
