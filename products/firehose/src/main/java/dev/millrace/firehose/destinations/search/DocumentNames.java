package dev.millrace.firehose.destinations.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.firehose.destinations.PinnedBatch;
import java.io.IOException;
import java.io.OutputStream;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.WeekFields;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The index, type and id of each document. They are pinned for a batch, so a replay overwrites its own documents. */
final class DocumentNames {
    private static final WeekFields WEEKS = WeekFields.of(DayOfWeek.SUNDAY, 1);

    // An instance is made for each line of the error output, so the formatters are shared. The API allows five periods.
    private static final Map<String, DateTimeFormatter> ROTATIONS = new ConcurrentHashMap<>();

    private final PinnedBatch batch;
    private final SearchSettings settings;
    private final DateTimeFormatter rotation;

    DocumentNames(PinnedBatch batch) {
        this.batch = batch;
        this.settings = batch.config().pinned().as(SearchSettings.class);
        this.rotation = ROTATIONS.computeIfAbsent(settings.indexRotationPeriod(), DocumentNames::suffixOf);
    }

    private static DateTimeFormatter suffixOf(String period) {
        DateTimeFormatterBuilder suffix = new DateTimeFormatterBuilder();
        switch (period) {
            case "OneHour" -> suffix.appendPattern("-uuuu-MM-dd-HH");
            case "OneDay" -> suffix.appendPattern("-uuuu-MM-dd");
            case "OneWeek" ->
                suffix.appendLiteral('-')
                        .appendValue(WEEKS.weekBasedYear(), 4)
                        .appendLiteral("-w")
                        .appendValue(WEEKS.weekOfWeekBasedYear(), 2);
            case "OneMonth" -> suffix.appendPattern("-uuuu-MM");
            default -> {}
        }
        return suffix.toFormatter(Locale.ROOT).withZone(ZoneOffset.UTC);
    }

    String indexOf(SourceRecord record) {
        return settings.indexName() + rotation.format(Instant.ofEpochMilli(record.arrivalMillis()));
    }

    /** Returns "" if the cluster chooses it. */
    String idOf(SourceRecord record) {
        return settings.documentIdOptions().defaultDocumentIdFormat().equals("FIREHOSE_DEFAULT")
                ? batch.idOf(record)
                : "";
    }

    String type() {
        return settings.typeName();
    }

    void writeAction(SourceRecord record, OutputStream out) throws IOException {
        ObjectNode action = JsonNodeFactory.instance.objectNode();
        ObjectNode target = action.putObject("index").put("_index", indexOf(record));
        if (!type().isEmpty()) {
            target.put("_type", type());
        }
        if (!idOf(record).isEmpty()) {
            target.put("_id", idOf(record));
        }
        out.write((action + "\n").getBytes(UTF_8));
    }
}
