package dev.millrace.channels;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.json.SchemaDocument;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.tables.TableRows;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.io.CloseableIterable;

/** Reads what a {@link Rig}'s channel has written. */
record ChannelOutput(Buckets buckets, Catalogs catalogs) {
    List<ObjectId> files(String bucket) throws IOException {
        List<ObjectId> files = new ArrayList<>();
        buckets.forEach(new ObjectId(bucket, ""), files::add);
        return files;
    }

    List<String> lines(List<ObjectId> objects) throws IOException {
        List<String> lines = new ArrayList<>();
        for (ObjectId object : objects) {
            try (InputStream content = buckets.read(object, 0)) {
                lines.addAll(new String(content.readAllBytes(), UTF_8).lines().toList());
            }
        }
        return lines;
    }

    /** Returns one member of each dead letter. */
    List<String> deadLetters(String member) throws IOException {
        List<String> values = new ArrayList<>();
        for (String line : lines(files("letters"))) {
            values.add(SchemaDocument.MAPPER.readTree(line).get(member).asText());
        }
        return values;
    }

    /** Loads the table as another engine would. */
    Table table() {
        return catalogs.openAsServer(Rig.TABLE.warehouse())
                .catalog()
                .loadTable(TableIdentifier.of(Rig.TABLE.namespace(), Rig.TABLE.table()));
    }

    List<Long> ids(Rig.Target target) throws IOException {
        return target == Rig.Target.TABLE
                ? TableRows.first(Long.MAX_VALUE, table()).stream()
                        .map(row -> (Long) row.getField("id"))
                        .toList()
                : lines(files("objects")).stream()
                        .map(line -> Long.parseLong(line.replaceFirst("\\D*(\\d+).*", "$1")))
                        .toList();
    }

    /** Returns the files under the table that its metadata does not lead to. */
    List<String> orphans() throws IOException {
        Table table = table();
        Set<String> known = new HashSet<>(ReachableFileUtil.metadataFileLocations(table, false));
        for (Snapshot snapshot : table.snapshots()) {
            known.add(snapshot.manifestListLocation());
            for (ManifestFile manifest : snapshot.allManifests(table.io())) {
                known.add(manifest.path());
                try (CloseableIterable<String> paths = ManifestFiles.readPaths(manifest, table.io(), table.specs())) {
                    paths.forEach(known::add);
                }
            }
        }
        List<String> present = files("lake").stream().map(ObjectId::toString).toList();
        assertThat(present).containsAll(known);
        return present.stream().filter(file -> !known.contains(file)).toList();
    }
}
