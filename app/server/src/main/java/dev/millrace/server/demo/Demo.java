package dev.millrace.server.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.iceberg.catalog.CatalogSession;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.catalog.Warehouse;
import dev.millrace.iceberg.tables.TableRows;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;

/** Sends events through a new server into an Iceberg table, and shows what arrived. */
public final class Demo {
    private static final String TABLE_BUCKET = "arn:aws:s3tables:us-east-1:000000000000:bucket/demo-lake";
    private static final String DEAD_LETTER_BUCKET = "demo-dead-letters";
    private static final int ROWS_SHOWN = 5;

    private static final String CHANNEL = """
            {"ChannelName": "orders-to-iceberg",
             "ServiceExecutionRoleARN": "arn:aws:iam::000000000000:role/demo",
             "StreamConfigurationList": [{
               "StreamARN": "arn:aws:kinesis:us-east-1:000000000000:stream/orders",
               "RecordConfiguration": {"RecordFormatType": "JSON", "GSRSchemaARN": "%s"}}],
             "S3TablesDestinationConfiguration": {
               "DeadLetterQueueS3Configuration": {"BucketARN": "arn:aws:s3:::%s", "ExpectedBucketOwner": "000000000000"},
               "S3TablesConfigurationList": [{
                 "TableBucketARN": "%s", "Namespace": "shop", "TableName": "orders", "CompressionType": "ZSTD",
                 "PartitionSpec": {"PartitionFields": [{"Transform": "TIME_HOUR", "SourceName": "placed_at"}]}}]}}
            """;

    private final URI endpoint;
    private final Calls calls;
    private final Buckets buckets;
    private final Catalogs catalogs;
    private final InstantSource clock;
    private final PrintWriter out;

    public Demo(URI endpoint, Buckets buckets, Catalogs catalogs, InstantSource clock, PrintWriter out) {
        this.endpoint = endpoint;
        this.calls = new Calls(endpoint);
        this.buckets = buckets;
        this.catalogs = catalogs;
        this.clock = clock;
        this.out = out;
    }

    /** {@code directory} is the directory of the server's local buckets. */
    public void run(Path directory) throws IOException, InterruptedException {
        out.println("Millrace is listening on " + endpoint);
        create();
        List<String> events = Orders.before(clock.instant());
        calls.kinesis(
                "PutRecords",
                Map.of(
                        "StreamName",
                        "orders",
                        "Records",
                        events.stream()
                                .map(event -> Map.of(
                                        "PartitionKey", UUID.randomUUID().toString(), "Data", event.getBytes(UTF_8)))
                                .toList()));
        out.println("Sent " + events.size() + " events, and flushed the channel.");
        calls.flush();
        showRows();
        showDeadLetters();
        out.printf("""

                Query the table from Python, with PyIceberg:

                  from pyiceberg.catalog import load_catalog
                  print(load_catalog(uri="%s/iceberg").load_table("shop.orders").scan().to_arrow())

                Or its files, with DuckDB:

                  SELECT item, sum(quantity * price) FROM '%s/demo-lake/shop/orders/*/data/*/*.parquet' GROUP BY item;

                The server runs until Ctrl-C, which deletes the demo's data.
                """, endpoint, directory.toString().replace("'", "''"));
    }

    private void create() throws IOException, InterruptedException {
        calls.kinesis("CreateStream", Map.of("StreamName", "orders"));
        String schema = calls.glue(
                        "CreateSchema",
                        Map.of("SchemaName", "order", "DataFormat", "JSON", "SchemaDefinition", Orders.SCHEMA))
                .path("SchemaArn")
                .asText();
        calls.kinesis("CreateChannel", Calls.parse(CHANNEL.formatted(schema, DEAD_LETTER_BUCKET, TABLE_BUCKET)));
        // A flush also waits for a channel to become ACTIVE, which takes long on a busy machine.
        calls.flush();
        out.println("Created the stream 'orders', a JSON Schema, and a channel to the Iceberg table shop.orders.");
    }

    private void showRows() throws IOException {
        try (CatalogSession session = catalogs.openAsServer(Warehouse.parse(TABLE_BUCKET))) {
            Table table = session.catalog().loadTable(TableIdentifier.of("shop", "orders"));
            Map<String, String> summary = table.currentSnapshot().summary();
            out.printf(
                    "%nThe table has %s rows in %s Parquet files, one for each hour:%n%n",
                    summary.get(SnapshotSummary.TOTAL_RECORDS_PROP),
                    summary.get(SnapshotSummary.TOTAL_DATA_FILES_PROP));
            List<String> columns = table.schema().columns().stream()
                    .map(Types.NestedField::name)
                    .toList();
            showRow(columns.stream());
            TableRows.first(ROWS_SHOWN, table)
                    .forEach(row -> showRow(columns.stream().map(row::getField)));
        }
    }

    private void showRow(Stream<?> cells) {
        out.printf("  %8s  %-20s  %-9s  %8s  %5s%n", cells.toArray());
    }

    private void showDeadLetters() throws IOException {
        out.printf("%nThe records that did not fit are reported in s3://%s:%n%n", DEAD_LETTER_BUCKET);
        buckets.forEach(new ObjectId(DEAD_LETTER_BUCKET, ""), object -> {
            try (InputStream letters = buckets.read(object, 0)) {
                for (String line :
                        new String(letters.readAllBytes(), UTF_8).lines().toList()) {
                    JsonNode letter = Calls.parse(line);
                    out.printf(
                            "  %-22s  %s%n",
                            letter.path("errorCode").asText(),
                            letter.path("errorMessage").asText());
                }
            }
        });
    }
}
