package dev.millrace.lake.tables;

import dev.millrace.lake.buckets.ObjectId;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits to a table of the embedded catalog: writes a metadata file, and then swaps the pointer to it in State. */
final class StateTableOperations extends BaseMetastoreTableOperations {
    private static final Logger LOG = LoggerFactory.getLogger(StateTableOperations.class);
    private static final Pattern METADATA_FILE = Pattern.compile("(\\d{5,9})-[0-9a-f-]{36}(\\.gz)?\\.metadata\\.json");

    private final CatalogEntries entries;
    private final TableIdentifier table;
    private final String key;
    private final Consumer<Transaction> onCreation;
    private final BucketFileIO files;

    StateTableOperations(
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
        Optional<CatalogEntries.TableEntry> entry = entries.tables().get(key);
        if (entry.isPresent()) {
            refreshFromMetadataLocation(entry.get().metadataLocation(), 0);
        } else if (currentMetadataLocation() != null) {
            throw new NoSuchTableException("Table does not exist: %s", table);
        } else {
            disableRefresh();
        }
    }

    @Override
    protected void doCommit(@Nullable TableMetadata base, TableMetadata metadata) {
        String location = writeNewMetadataIfRequired(base == null, metadata);
        try {
            entries.state().update(transaction -> swap(base, location, transaction));
        } catch (StoreException e) {
            throw new CommitStateUnknownException(e);
        } catch (CommitFailedException
                | AlreadyExistsException
                | NoSuchNamespaceException
                | IllegalArgumentException e) {
            try {
                files.deleteFile(location);
            } catch (UncheckedIOException left) {
                // The caller must hear of the conflict, to try again.
                e.addSuppressed(left);
            }
            throw e;
        }
        if (metadata.propertyAsBoolean(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, false)) {
            deleteUnlisted(ObjectId.parse(location), metadata);
        }
    }

    private void swap(@Nullable TableMetadata base, String location, Transaction transaction) {
        Optional<String> current =
                entries.tables().read(key, transaction).map(CatalogEntries.TableEntry::metadataLocation);
        if (base == null) {
            if (current.isPresent()) {
                throw new AlreadyExistsException("Table already exists: %s", table);
            }
            onCreation.accept(transaction);
        } else if (!current.equals(Optional.of(base.metadataFileLocation()))) {
            throw new CommitFailedException("Another commit to %s came first", table);
        }
        entries.tables().put(key, new CatalogEntries.TableEntry(location), transaction);
    }

    /** Deletes metadata files that a crash left. One whose version is not past ours can no longer become current. */
    private void deleteUnlisted(ObjectId current, TableMetadata metadata) {
        Set<String> listed = metadata.previousFiles().stream()
                .map(TableMetadata.MetadataLogEntry::file)
                .collect(Collectors.toSet());
        // A custom directory may be shared with other tables.
        String directory = metadata.location() + "/metadata/";
        if (!current.toString().startsWith(directory)) {
            return;
        }
        try {
            files.buckets().forEach(ObjectId.parse(directory + "0"), file -> {
                if (versionOf(file) <= versionOf(current)
                        && !file.equals(current)
                        && !listed.contains(file.toString())) {
                    files.buckets().delete(file);
                }
            });
        } catch (IOException e) {
            LOG.warn("Old metadata of {} stays until its next commit: {}", table, e.toString());
        }
    }

    private static long versionOf(ObjectId file) {
        Matcher name = METADATA_FILE.matcher(file.fileName());
        return name.matches() ? Long.parseLong(name.group(1)) : Long.MAX_VALUE;
    }
}
