package dev.millrace.lake.tables;

import dev.millrace.lake.buckets.Buckets;
import dev.millrace.store.State;
import java.nio.file.Path;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Where tables are kept. Holding one loads none of Iceberg.
 *
 * @param external null for the embedded catalog
 */
public record Lake(
        State state, Buckets buckets, @Nullable ExternalCatalog external, Path scratch, InstantSource clock) {}
