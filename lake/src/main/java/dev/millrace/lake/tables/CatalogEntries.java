package dev.millrace.lake.tables;

import dev.millrace.store.State;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import java.util.List;
import java.util.Map;

/** What the embedded catalog keeps in {@link State}. The records are stored formats. */
record CatalogEntries(State state, Values<NamespaceEntry> namespaces, Values<TableEntry> tables) {
    /** It is written again when a table comes into it, so that a drop of the namespace cannot miss that table. */
    record NamespaceEntry(Warehouse warehouse, String name, Map<String, String> properties) {}

    record TableEntry(String metadataLocation) {}

    CatalogEntries(State state) {
        this(
                state,
                new Values<>(state, "namespaces/", new ValueFormat<>(NamespaceEntry.class, 1)),
                new Values<>(state, "tables/", new ValueFormat<>(TableEntry.class, 1)));
    }

    List<Warehouse> warehouses() {
        state.catchUp();
        return namespaces.all("").map(NamespaceEntry::warehouse).distinct().toList();
    }
}
