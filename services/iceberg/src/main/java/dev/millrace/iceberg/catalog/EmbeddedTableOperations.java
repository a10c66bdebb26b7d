package dev.millrace.iceberg.catalog;

import dev.millrace.iceberg.catalog.CatalogEntries.TableEntry;
import dev.millrace.iceberg.io.BucketFileIO;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits to a table of the embedded catalog: writes a metadata file, and then swaps the pointer to it in State. */
final class EmbeddedTableOperations extends BaseMetastoreTableOperations {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedTableOperations.class);

    private final CatalogEntries entries;
    private final TableIdentifier table;
    private final String key;
    private final Consumer<Transaction> onCreation;
    private final BucketFileIO files;
    private final MetadataFiles metadataFiles;
    private @Nullable String uuid;

    EmbeddedTableOperations(
            CatalogEntries entries,
            TableIdentifier table,
            String key,
            Consumer<Transaction> onCreation,
            BucketFileIO files) {
        this.entries = entries;
        this.table = table;
        this.key = key;
        this.onCreation = onCreation;
        this.files = files;
        this.metadataFiles = new MetadataFiles(files);
    }

    @Override
    protected String tableName() {
        return table.toString();
    }

    @Override
    public FileIO io() {
        return files;
    }

    @Override
    protected void doRefresh() {
        entries.state().catchUp();
        Optional<TableEntry> entry = entries.tables().get(key);
        if (entry.isPresent()) {
            load(entry.get());
        } else if (currentMetadataLocation() != null) {
            throw new NoSuchTableException("Table does not exist: %s", table);
        } else {
            disableRefresh();
        }
    }

    @Override
    protected void doCommit(@Nullable TableMetadata base, TableMetadata metadata) {
        if (base != null) {
            entries.state().update(transaction -> markUnsettled(base, transaction));
        }
        String location = base == null && metadata.metadataFileLocation() != null
                ? locationToRegister(metadata)
                : writeNewMetadata(metadata, currentVersion() + 1);
        try {
            entries.state().update(transaction -> swap(base, metadata, location, transaction));
        } catch (StoreException e) {
            throw new CommitStateUnknownException(e);
        } catch (CommitFailedException
                | AlreadyExistsException
                | NoSuchNamespaceException
                | IllegalArgumentException e) {
            try {
                if (!location.equals(metadata.metadataFileLocation())) {
                    files.deleteFile(location);
                }
            } catch (UncheckedIOException left) {
                // The caller must hear of the conflict, to try again.
                e.addSuppressed(left);
            }
            throw e;
        }
        if (base != null
                && metadata.propertyAsBoolean(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, false)
                && metadata.propertyAsBoolean(TableProperties.GC_ENABLED, true)) {
            try {
                metadataFiles.deleteUnlisted(location, base, metadata);
            } catch (RuntimeException e) {
                LOG.warn("Old metadata of {} stays until its next commit: {}", table, e.toString());
            }
        }
    }

    /** Loads the metadata. If State was restored from a backup, the files may be newer, and the pointer is moved up to them. */
    private void load(TableEntry entry) {
        if (uuid != null && entry.uuid() != null && !uuid.equals(entry.uuid())) {
            throw new NoSuchTableException("Table was dropped and made anew: %s", table);
        }
        uuid = entry.uuid();
        boolean first = currentMetadataLocation() == null;
        NotFoundException missing = null;
        try {
            refreshFromMetadataLocation(entry.metadataLocation(), 0);
            if (!first || !metadataFiles.wasSuperseded(entry)) {
                return;
            }
        } catch (NotFoundException e) {
            missing = e;
        }
        Optional<TableMetadata> newest = metadataFiles.newestAfter(entry.metadataLocation(), entry.uuid());
        boolean unchanged = entries.state().transact(transaction -> {
            boolean same = entries.tables().read(key, transaction).equals(Optional.of(entry));
            if (same && newest.isPresent()) {
                entries.tables().put(key, entryOf(newest.get().metadataFileLocation(), newest.get()), transaction);
            }
            return same;
        });
        if (!unchanged) {
            doRefresh();
        } else if (newest.isPresent()) {
            LOG.warn(
                    "The catalog was behind the files of {}, as it is after a restore. It goes on from {}",
                    table,
                    newest.get().metadataFileLocation());
            refreshFromMetadataLocation(newest.get().metadataFileLocation(), 0);
        } else if (missing != null) {
            throw new NotFoundException(
                    "The metadata file %s does not exist, and no newer one beside it is known to be of %s. Drop the table without purging it, and call register_table with its newest metadata file",
                    entry.metadataLocation(), table);
        }
    }

    /** If newer versions lie beside the file, copies it to a higher version. Otherwise they would look like later commits. */
    private String locationToRegister(TableMetadata metadata) {
        String given = metadata.metadataFileLocation();
        int highest = metadataFiles.highestVersionIn(metadataFileLocation(metadata, ""), given);
        return highest < 0 || highest < MetadataFiles.versionOf(given)
                ? given
                : writeNewMetadata(metadata, highest + 1);
    }

    /** Must run before the next metadata file is written, so that no reader mistakes that file for a sign of a restore. */
    private void markUnsettled(TableMetadata base, Transaction transaction) {
        TableEntry entry = requireCurrent(base, transaction);
        if (entry.settled()) {
            entries.tables().put(key, new TableEntry(entry.metadataLocation(), entry.uuid(), false), transaction);
        }
    }

    private TableEntry requireCurrent(TableMetadata base, Transaction transaction) {
        return entries.tables()
                .read(key, transaction)
                .filter(entry -> entry.metadataLocation().equals(base.metadataFileLocation()))
                .orElseThrow(() -> new CommitFailedException("Another commit to %s came first", table));
    }

    private void swap(@Nullable TableMetadata base, TableMetadata metadata, String location, Transaction transaction) {
        if (base == null) {
            if (entries.tables().read(key, transaction).isPresent()) {
                throw new AlreadyExistsException("Table already exists: %s", table);
            }
            onCreation.accept(transaction);
        } else {
            requireCurrent(base, transaction);
        }
        if (base == null
                || !base.location().equals(metadata.location())
                || !metadataFileLocation(base, "").equals(metadataFileLocation(metadata, ""))) {
            entries.claim(key, entryOf(location, metadata), metadata.location(), transaction);
        }
        entries.tables().put(key, entryOf(location, metadata), transaction);
    }

    private static TableEntry entryOf(String location, TableMetadata metadata) {
        return new TableEntry(location, metadata.uuid(), true);
    }
}
