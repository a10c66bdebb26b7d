package dev.millrace.iceberg.catalog;

import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the embedded catalog keeps in {@link State}. The records are stored formats. */
record CatalogEntries(
        State state, Values<NamespaceEntry> namespaces, Values<TableEntry> tables, Values<LocationClaim> claims) {
    /** A namespace. Adding a table rewrites it, so that a concurrent drop conflicts and cannot miss the table. */
    record NamespaceEntry(Warehouse warehouse, String name, Map<String, String> properties) {}

    /**
     * The pointer to a table's metadata. Version 1 has only the location.
     *
     * @param settled whether no commit has begun since this one. A later metadata file then proves that State was restored.
     */
    record TableEntry(String metadataLocation, @Nullable String uuid, boolean settled) {}

    /** A single value that is rewritten whenever a table takes a location, so that concurrent claims conflict. */
    record LocationClaim(String location) {}

    CatalogEntries(State state) {
        this(
                state,
                new Values<>(state, "namespaces/", new ValueFormat<>(NamespaceEntry.class, 1)),
                new Values<>(state, "tables/", new ValueFormat<>(TableEntry.class, 2)),
                new Values<>(state, "table-locations/", new ValueFormat<>(LocationClaim.class, 1)));
    }

    /**
     * Checks that no other table has the same files, because each would delete what the other needs.
     *
     * @throws IllegalArgumentException if one has. It may be another account's, so the message does not name it.
     */
    void claim(String key, TableEntry entry, String location, Transaction transaction) {
        claims.read("last", transaction);
        claims.put("last", new LocationClaim(location), transaction);
        String directory = MetadataFiles.directoryOf(entry.metadataLocation());
        for (String otherKey : tables.keys("")) {
            TableEntry other =
                    otherKey.equals(key) ? null : tables.get(otherKey).orElse(null);
            if (other != null) {
                String otherDirectory = MetadataFiles.directoryOf(other.metadataLocation());
                // Any other directory is a write.metadata.path, which tables may share.
                if (otherDirectory.equals(location + "/metadata/")
                        || (otherDirectory.equals(directory) && directory.endsWith("/metadata/"))
                        || (entry.uuid() != null && entry.uuid().equals(other.uuid()))) {
                    throw new IllegalArgumentException("Another table of this server has the location " + location
                            + " or the same UUID. Drop that one without purging it, or rename it");
                }
            }
        }
    }

    List<Warehouse> warehouses() {
        state.catchUp();
        return namespaces.all("").map(NamespaceEntry::warehouse).distinct().toList();
    }
}
