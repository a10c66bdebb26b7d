package dev.millrace.firehose.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.base.Reason;
import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.firehose.destination.AddressLookup;
import dev.millrace.firehose.destination.Credentials;
import dev.millrace.firehose.destination.DeliveryAttempt;
import dev.millrace.firehose.destination.Destination;
import dev.millrace.firehose.destination.Retrying;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.objects.ObjectId;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.OutboundClient;
import dev.millrace.outbound.http.OutboundException;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stages a batch in S3, lists its objects in a manifest, and loads them all in one transaction or none. */
final class RedshiftDestination implements Destination {
    private static final Logger LOG = LoggerFactory.getLogger(RedshiftDestination.class);
    private static final Duration PAUSE = Duration.ofMinutes(5);

    private final DeliveryStream stream;
    private final RedshiftSettings settings;
    private final OutboundClient client;
    private final Endpoints endpoints;
    private final Credentials credentials;
    private final CopyCommand copy;
    private final Retrying retrying;

    RedshiftDestination(
            DeliveryStream stream, OutboundClient client, Endpoints endpoints, Secrets secrets, InstantSource clock) {
        this.stream = stream;
        this.settings = stream.destination().settings().as(RedshiftSettings.class);
        this.client = client;
        this.endpoints = endpoints;
        this.credentials = new Credentials(stream.destination(), secrets);
        this.copy = new CopyCommand(settings.copyCommand());
        this.retrying = new Retrying(stream.destination(), clock);
    }

    @Override
    public void verify() {
        credentials.verify("Username", settings.username());
        credentials.verify("Password", settings.password());
        FirehoseErrors.require(
                !database().isPostgres()
                        || LoadFormat.of(copy.options()).gzip()
                                == stream.destination()
                                        .bucket()
                                        .compressionFormat()
                                        .equals("GZIP"),
                "CopyOptions must have GZIP if, and only if, that is the CompressionFormat.");
    }

    @Override
    public void deliver(DeliveryAttempt shipment) throws IOException {
        try {
            loadOrSkip(shipment);
        } catch (IOException | RuntimeException | Error e) {
            shipment.noteFailure(e, retrying);
            throw e;
        }
        shipment.parts().forEach(Batch.Part::finish);
    }

    private void loadOrSkip(DeliveryAttempt shipment) throws IOException {
        Batch batch = shipment.batch();
        Bucket bucket = shipment.bucket();
        ObjectId manifest =
                bucket.names().ofDataIn("manifests/", batch.time(), batch.id().toString(), "");
        ObjectId skipped = bucket.names()
                .ofDataIn("errors/manifests/", batch.time(), batch.id().toString(), "");
        List<ObjectId> objects = new ArrayList<>();
        Amount.Counter staged = new Amount.Counter();
        for (Batch.Part part : shipment.parts()) {
            objects.add(stage(shipment, part, staged));
        }
        if (!batch.isReplay() || !bucket.holds(skipped)) {
            writeManifest(shipment, manifest, objects);
            if (tryLoad(shipment, manifest, objects)) {
                return;
            }
            writeManifest(shipment, skipped, objects);
        }
        batch.ledger().refused(skipped, "redshift-skipped", staged.total());
    }

    /** A part that an earlier attempt staged is read all the same, since a restart has forgotten its counts. */
    private static ObjectId stage(DeliveryAttempt shipment, Batch.Part part, Amount.Counter staged) throws IOException {
        Bucket bucket = shipment.bucket();
        ObjectId object = bucket.names()
                .ofData(part.time(), part.id(), bucket.compression().extension());
        if (shipment.batch().isReplay() && bucket.holds(object)) {
            staged.add(shipment.forEach(part, record -> {}));
        } else {
            bucket.write(object, shipment.batch(), out -> staged.add(shipment.writeRecords(part, out)));
        }
        return object;
    }

    private static void writeManifest(DeliveryAttempt shipment, ObjectId manifest, List<ObjectId> objects)
            throws IOException {
        ObjectNode document = JsonNodeFactory.instance.objectNode();
        ArrayNode entries = document.putArray("entries");
        objects.forEach(
                object -> entries.addObject().put("url", object.toString()).put("mandatory", true));
        shipment.bucket()
                .writeAsIs(
                        manifest,
                        null,
                        shipment.batch(),
                        out -> out.write(document.toString().getBytes(UTF_8)));
    }

    /**
     * Returns false once the time for retries is up. A load reads neither the log nor a scratch file, so each checked failure
     * is that of the database, of its bucket, of its login or of the rows.
     */
    private boolean tryLoad(DeliveryAttempt shipment, ObjectId manifest, List<ObjectId> objects) throws IOException {
        long begun = retrying.now();
        try {
            load(shipment, manifest, objects);
            retrying.noteSuccess();
            return true;
        } catch (SQLException | IOException e) {
            shipment.batch().checkWanted();
            Retrying.waitIfDenied(e);
            Reason reason = Reason.of("Redshift." + codeOf(e)).then(Reason.of(e));
            long arrival = shipment.batch().time().toEpochMilli();
            retrying.giveUpOrRetry(shipment.triesOf(manifest.key()), begun, arrival, reason, PAUSE.toMillis());
            LOG.warn("delivery={} skippedObjects={} {}", stream.arn(), objects.size(), reason);
            return false;
        }
    }

    private void load(DeliveryAttempt shipment, ObjectId manifest, List<ObjectId> objects)
            throws SQLException, IOException {
        JdbcTarget database = AddressLookup.run(this::database);
        String user = credentials.get("username", settings.username());
        String password = credentials.get("password", settings.password());
        try (Connection connection = database.connect(user, password, client);
                OutboundClient.Guard guard =
                        client.watch(() -> connection.abort(Runnable::run), JdbcTarget.LONGEST_LOAD)) {
            connection.setAutoCommit(false);
            if (database.isPostgres()) {
                PostgresLoad load = new PostgresLoad(connection, copy, LoadFormat.of(copy.options()));
                for (ObjectId object : objects) {
                    try (InputStream in = shipment.bucket().read(object)) {
                        load.load(in);
                    }
                }
            } else {
                try (Statement statement = connection.createStatement()) {
                    statement.setEscapeProcessing(false);
                    statement.execute(copy.statement(
                            manifest, stream.destination().common().roleArn()));
                }
            }
            shipment.batch().requireCurrent();
            connection.commit();
        }
    }

    private static String codeOf(Exception failure) {
        String state = failure instanceof SQLException sql ? requireNonNullElse(sql.getSQLState(), "") : "";
        if (state.startsWith("08") || state.startsWith("57") || failure instanceof OutboundException) {
            return "ConnectionFailed";
        }
        return switch (state) {
            case "28000", "28P01" -> "AuthenticationFailed";
            case "42P01" -> "TableNotFound";
            case "42703" -> "ColumnNotFound";
            case "42601" -> "SyntaxError";
            default -> "DataLoadFailed";
        };
    }

    private JdbcTarget database() {
        return JdbcTarget.of(settings.clusterJdbcUrl(), endpoints);
    }
}
