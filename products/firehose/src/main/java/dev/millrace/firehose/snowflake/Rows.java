package dev.millrace.firehose.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.millrace.base.BadRecordException;
import dev.millrace.base.json.RecordText;
import dev.millrace.delivery.engine.SourceRecord;
import dev.millrace.delivery.engine.SourceStream;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;

/** Makes a row of a record, by one of the three loading options. It belongs to one thread. */
final class Rows {
    private static final String CONTENT = "ContentColumnName";
    private static final String METADATA = "MetaDataColumnName";

    private final RecordText text = new RecordText();
    private final DeliveryStream stream;
    private final Settings settings;

    /** Throws AWS's error if the names of the columns do not suit the option. */
    Rows(DeliveryStream stream) {
        this.stream = stream;
        this.settings = stream.destination().settings();
        String option = settings.text("DataLoadingOption");
        FirehoseErrors.require(
                option.equals("JSON_MAPPING") || settings.has(CONTENT), CONTENT + " is required with " + option + ".");
        FirehoseErrors.require(
                !hasMetadata() || settings.has(METADATA), METADATA + " is required with " + option + ".");
    }

    /** Returns one line, or throws {@link BadRecordException}. JSON has line ends only between its tokens. */
    String of(SourceRecord record) {
        String object = text.objectOf(record.data()).replace('\n', ' ').replace('\r', ' ');
        if (settings.text("DataLoadingOption").equals("JSON_MAPPING")) {
            return object;
        }
        ObjectNode row =
                JsonNodeFactory.instance.objectNode().putRawValue(settings.text(CONTENT), new RawValue(object));
        if (hasMetadata()) {
            describe(record, row.putObject(settings.text(METADATA)));
        }
        return row.toString();
    }

    private boolean hasMetadata() {
        return settings.text("DataLoadingOption").equals("VARIANT_CONTENT_AND_METADATA_MAPPING");
    }

    private void describe(SourceRecord record, ObjectNode metadata) {
        SourceStream source = stream.input().stream();
        if (source == null) {
            metadata.put("firehoseDeliveryStreamName", stream.arn().name());
        } else {
            metadata.put("kinesisStreamName", source.stream().name())
                    .put("kinesisShardId", record.shard().id())
                    .put(
                            "kinesisPartitionKey",
                            UTF_8.decode(record.key().duplicate()).toString())
                    .put("kinesisSequenceNumber", record.sequenceNumber())
                    .put("subsequenceNumber", Integer.toString(requireNonNullElse(record.subSequenceNumber(), 0)));
        }
        metadata.put("IngestionTime", Long.toString(record.arrivalMillis()));
    }
}
