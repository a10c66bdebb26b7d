package dev.millrace.iceberg.catalog;

import static java.util.stream.Collectors.toSet;

import dev.millrace.base.DestinationException;
import dev.millrace.iceberg.io.BucketFileIO;
import dev.millrace.objects.ObjectId;
import dev.millrace.wire.auth.Refusal;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.jspecify.annotations.Nullable;

/** The metadata files of a table in the embedded catalog. Each commit writes one, whose name starts with the next version. */
record MetadataFiles(BucketFileIO files) {
    private static final Pattern NAME = Pattern.compile("(\\d{5,9})-[0-9a-f-]{36}(\\.gz)?\\.metadata\\.json");
    private static final long MAX_UNTRUSTED_BYTES = 64 << 20;

    static String directoryOf(String location) {
        return location.substring(0, location.lastIndexOf('/') + 1);
    }

    /** Returns -1 if the name has another form. */
    static int versionOf(String location) {
        Matcher name = NAME.matcher(location.substring(location.lastIndexOf('/') + 1));
        return name.matches() ? Integer.parseInt(name.group(1)) : -1;
    }

    /** Reads a file that a caller names. If it is invalid, the IllegalArgumentException quotes none of its content. */
    TableMetadata readUntrusted(String location) {
        InputFile file = files.newInputFile(location);
        if (!file.exists()
                || file.getLength() > MAX_UNTRUSTED_BYTES
                || BucketFileIO.unchecked(() -> inflatesTooFar(file))) {
            throw new IllegalArgumentException(location + " does not exist, or has more than 64 MiB");
        }
        try {
            return TableMetadataParser.read(file);
        } catch (RuntimeException e) {
            if (DestinationException.behind(e).isPresent()) {
                throw e;
            }
            throw new IllegalArgumentException(
                    location + " does not end in .metadata.json, or is not an Iceberg table's metadata", e);
        }
    }

    /** Iceberg inflates a file whose name says so, and parses all of it into the heap. */
    private static boolean inflatesTooFar(InputFile file) throws IOException {
        try (InputStream stored = file.newStream();
                InputStream inflated = new GZIPInputStream(stored)) {
            return inflated.skip(MAX_UNTRUSTED_BYTES + 1) > MAX_UNTRUSTED_BYTES;
        } catch (ZipException | EOFException notGzip) {
            return false;
        }
    }

    /**
     * Whether the files prove a commit after the entry's. If the entry is not settled, a file of the next version proves
     * nothing, because its commit may have failed or be in flight. A file that builds on that one does prove it.
     */
    boolean wasSuperseded(CatalogEntries.TableEntry entry) {
        String location = entry.metadataLocation();
        String prefix = directoryOf(location)
                + String.format(Locale.ROOT, "%05d-", versionOf(location) + (entry.settled() ? 1 : 2));
        try {
            return list(prefix).stream()
                    .anyMatch(later ->
                            previousOf(TableMetadataParser.read(files, later)).contains(location));
        } catch (UncheckedIOException e) {
            // Another account may be allowed to read the table, and cannot list its bucket.
            if (Refusal.behind(e).isPresent()) {
                return false;
            }
            throw e;
        } catch (NotFoundException e) {
            // The file belonged to a commit that lost and then deleted it.
            return false;
        }
    }

    /**
     * Returns the table's newest metadata among the later versions beside a file.
     *
     * @param uuid the table's. If it is not known, those files must all be of one table.
     */
    Optional<TableMetadata> newestAfter(String location, @Nullable String uuid) {
        List<String> later = list(directoryOf(location)).stream()
                .filter(file -> versionOf(file) > versionOf(location))
                .sorted(Comparator.comparingInt(MetadataFiles::versionOf).reversed())
                .toList();
        Set<String> superseded = new HashSet<>();
        TableMetadata newest = null;
        for (String file : later) {
            if (superseded.contains(file)) {
                continue;
            }
            TableMetadata found = TableMetadataParser.read(files, file);
            superseded.addAll(previousOf(found));
            if (uuid == null && newest != null && !Objects.equals(found.uuid(), newest.uuid())) {
                return Optional.empty();
            }
            // After a crash two files can have the same version. The later one was committed.
            if ((uuid == null || uuid.equals(found.uuid()))
                    && (newest == null || found.lastUpdatedMillis() > newest.lastUpdatedMillis())) {
                newest = found;
            }
        }
        return Optional.ofNullable(newest);
    }

    /** Returns -1 if the directory has no version but the one that is left out. */
    int highestVersionIn(String directory, String leftOut) {
        return list(directory).stream()
                .filter(file -> !file.equals(leftOut))
                .mapToInt(MetadataFiles::versionOf)
                .max()
                .orElse(-1);
    }

    /**
     * Deletes metadata files that crashes have left. A file can no longer become current unless its version is above the
     * current one. Iceberg itself deletes the files that this commit has dropped from the metadata log.
     */
    void deleteUnlisted(String current, TableMetadata base, TableMetadata metadata) {
        String directory = directoryOf(current);
        // A custom directory may be shared with other tables.
        if (!directory.equals(metadata.location() + "/metadata/")) {
            return;
        }
        Set<String> listed = new HashSet<>(previousOf(metadata));
        listed.addAll(previousOf(base));
        listed.add(current);
        // Few manifests start with the same digit, which keeps the listing short.
        list(current.substring(0, directory.length() + 1)).stream()
                .filter(file -> versionOf(file) <= versionOf(current) && !listed.contains(file))
                // Stop at a file of another table in this location: reading them all would slow every commit.
                .takeWhile(file ->
                        Objects.equals(TableMetadataParser.read(files, file).uuid(), metadata.uuid()))
                .forEach(files::deleteFile);
    }

    private List<String> list(String prefix) {
        return BucketFileIO.unchecked(() -> {
            List<String> found = new ArrayList<>();
            files.buckets().forEach(ObjectId.parse(prefix), object -> {
                String file = object.toString();
                if (versionOf(file) >= 0 && directoryOf(file).equals(directoryOf(prefix))) {
                    found.add(file);
                }
            });
            return found;
        });
    }

    private static Set<String> previousOf(TableMetadata metadata) {
        return metadata.previousFiles().stream()
                .map(TableMetadata.MetadataLogEntry::file)
                .collect(toSet());
    }
}
