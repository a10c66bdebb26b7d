package dev.millrace.acceptance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;

/** Reads a table in a server's REST catalog by Iceberg's specification, without Iceberg's library. */
public record IcebergTable(Lakehouse house, String namespace, String name) {
    private static final int STATUS_DELETED = 2;
    private static final int CONTENT_DATA = 0;

    /** The table's path in the REST catalog. */
    public String path() {
        return "/iceberg/v1/" + URLEncoder.encode(ChannelRequest.TABLE_BUCKET_ARN, UTF_8) + "/namespaces/" + namespace
                + "/tables/" + name;
    }

    public JsonNode metadata() {
        return house.server().raw().get(path()).success().get("metadata");
    }

    public Optional<JsonNode> currentSnapshot() {
        JsonNode metadata = metadata();
        return metadata.path("snapshots")
                .valueStream()
                .filter(snapshot -> snapshot.get("snapshot-id").equals(metadata.get("current-snapshot-id")))
                .findAny();
    }

    /** Returns the content of the current snapshot's data files. The table must have no delete files. */
    public List<byte[]> dataFiles() {
        List<GenericRecord> files = currentSnapshot().stream()
                .flatMap(snapshot -> readAvro(snapshot.get("manifest-list").asText()).stream())
                .flatMap(manifest -> readAvro(manifest.get("manifest_path").toString()).stream())
                .filter(entry -> (int) entry.get("status") != STATUS_DELETED)
                .map(entry -> (GenericRecord) entry.get("data_file"))
                .toList();
        assertThat(files).allMatch(file -> (int) file.get("content") == CONTENT_DATA);
        return files.stream()
                .map(file -> read(file.get("file_path").toString()))
                .toList();
    }

    public JsonNode rows() {
        return Parquet.rows(dataFiles());
    }

    /** Returns the column "id". */
    public List<Long> ids() {
        return rows().valueStream().map(row -> row.get("id").asLong()).toList();
    }

    private List<GenericRecord> readAvro(String location) {
        try (DataFileStream<GenericRecord> file =
                new DataFileStream<>(new ByteArrayInputStream(read(location)), new GenericDatumReader<>())) {
            List<GenericRecord> records = new ArrayList<>();
            file.forEach(records::add);
            return records;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private byte[] read(String location) {
        String[] bucketAndKey = location.substring("s3://".length()).split("/", 2);
        return house.s3()
                .getObjectAsBytes(request -> request.bucket(bucketAndKey[0]).key(bucketAndKey[1]))
                .asByteArray();
    }
}
