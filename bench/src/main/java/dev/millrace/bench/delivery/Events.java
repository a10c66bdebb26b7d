package dev.millrace.bench.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.bench.load.Batch;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Put;
import dev.millrace.bench.load.Workload;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/** Events of ten columns and about 200 bytes, both as JSON and as the rows that they stand for. */
final class Events {
    static final String JSON_SCHEMA = """
            {"type": "object", "required": ["id", "at"], "properties": {
              "id": {"type": "integer"}, "at": {"type": "string", "format": "date-time"},
              "user": {"type": "string"}, "page": {"type": "string"}, "country": {"type": "string"},
              "device": {"type": "string"}, "status": {"type": "integer", "maximum": 999},
              "bytes": {"type": "integer"}, "seconds": {"type": "number"}, "cached": {"type": "boolean"}}}
            """;

    static final Schema COLUMNS = new Schema(
            required(1, "id", Types.LongType.get()),
            required(2, "at", Types.TimestampType.withZone()),
            optional(3, "user", Types.StringType.get()),
            optional(4, "page", Types.StringType.get()),
            optional(5, "country", Types.StringType.get()),
            optional(6, "device", Types.StringType.get()),
            optional(7, "status", Types.IntegerType.get()),
            optional(8, "bytes", Types.LongType.get()),
            optional(9, "seconds", Types.DoubleType.get()),
            optional(10, "cached", Types.BooleanType.get()));

    // More than one file holds. Rows that repeated within a file would change how Parquet encodes it.
    private static final int DISTINCT = 700_000;
    private static final int PER_CALL = 500;
    private static final OffsetDateTime START = OffsetDateTime.parse("2026-01-01T00:00:00Z");
    private static final List<String> COUNTRIES = List.of("DE", "FR", "IN", "JP", "BR", "US", "NG");
    private static final List<String> DEVICES = List.of("phone", "tablet", "desktop");

    private final List<Record> rows = new ArrayList<>();
    private final List<Batch> batches = new ArrayList<>();

    /** Their times are spread at random over so many hours. */
    Events(int hours) {
        SplittableRandom random = new SplittableRandom(1);
        for (int call = 0; call < DISTINCT / PER_CALL; call++) {
            List<Record> some =
                    Stream.generate(() -> row(random, hours)).limit(PER_CALL).toList();
            rows.addAll(some);
            batches.add(new Batch(some.stream()
                    .map(row -> new Batch.Entry(row.getField("id").toString(), json(row)))
                    .toList()));
        }
    }

    List<Record> rows() {
        return rows;
    }

    List<Put> putsTo(String stream) {
        return batches.stream().map(batch -> new Put(stream, batch)).toList();
    }

    /** The size is nominal: the generator counts each record as having it. */
    static Workload workload() {
        return Workload.usual(Load.PUT_RECORDS).withRecordBytes(200);
    }

    private static Record row(SplittableRandom random, int hours) {
        Record row = GenericRecord.create(COLUMNS);
        List<Object> values = List.of(
                random.nextLong(1_000_000_000_000L),
                START.plus(Duration.ofMillis(random.nextLong(hours * 3_600_000L))),
                "user-" + random.nextInt(1_000_000),
                "/products/" + random.nextInt(50_000) + "/view",
                COUNTRIES.get(random.nextInt(COUNTRIES.size())),
                DEVICES.get(random.nextInt(DEVICES.size())),
                random.nextInt(10) == 0 ? 404 : 200,
                random.nextLong(100_000),
                random.nextInt(100_000) / 1000.0,
                random.nextBoolean());
        for (int column = 0; column < values.size(); column++) {
            row.set(column, values.get(column));
        }
        return row;
    }

    private static byte[] json(Record row) {
        ObjectNode object = JsonNodeFactory.instance.objectNode();
        for (Types.NestedField column : COLUMNS.columns()) {
            Object value = row.getField(column.name());
            object.putPOJO(
                    column.name(),
                    value instanceof OffsetDateTime time ? time.toInstant().toString() : value);
        }
        return object.toString().getBytes(UTF_8);
    }

    /** Returns the columns as Glue takes them. */
    static String hiveColumns() {
        return COLUMNS.columns().stream()
                .map(column -> "{\"Name\": \"%s\", \"Type\": \"%s\"}"
                        .formatted(
                                column.name(),
                                column.type()
                                        .toString()
                                        .replace("long", "bigint")
                                        .replace("timestamptz", "timestamp")))
                .collect(joining(", ", "[", "]"));
    }
}
