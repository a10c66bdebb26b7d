package dev.millrace.firehose.destinations.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.millrace.base.BadRecordException;
import dev.millrace.base.json.RecordText;
import dev.millrace.delivery.kinesis.KinesisRecords;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;

/** Turns a record into a row, as DataLoadingOption says. It belongs to one thread. */
final class RowMapper {
    private final RecordText text = new RecordText();
    private final DeliveryStream stream;
    private final SnowflakeSettings settings;

    /** Throws AWS's error if the names of the columns do not suit the option. */
    RowMapper(DeliveryStream stream) {
        this.stream = stream;
        this.settings = stream.destination().as(SnowflakeSettings.class);
        String required = " is required with " + settings.dataLoadingOption() + ".";
        FirehoseErrors.require(
                settings.mapsKeys() || !settings.contentColumnName().isEmpty(), "ContentColumnName" + required);
        FirehoseErrors.require(
                !settings.addsMetadata() || !settings.metaDataColumnName().isEmpty(), "MetaDataColumnName" + required);
    }

    /** Returns one line, or throws {@link BadRecordException}. Line ends can be replaced, since JSON strings have none. */
    String of(SourceRecord record) {
        String object = text.objectOf(record.data()).replace('\n', ' ').replace('\r', ' ');
        if (settings.mapsKeys()) {
            return object;
        }
        ObjectNode row =
                JsonNodeFactory.instance.objectNode().putRawValue(settings.contentColumnName(), new RawValue(object));
        if (settings.addsMetadata()) {
            describe(record, row.putObject(settings.metaDataColumnName()));
        }
        return row.toString();
    }

    private void describe(SourceRecord record, ObjectNode metadata) {
        StreamReference source = stream.input().stream();
        if (source == null) {
            metadata.put("firehoseDeliveryStreamName", stream.arn().name());
        } else {
            metadata.put("kinesisStreamName", source.stream().name())
                    .put("kinesisShardId", KinesisRecords.shardId(record))
                    .put(
                            "kinesisPartitionKey",
                            UTF_8.decode(record.key().duplicate()).toString())
                    .put("kinesisSequenceNumber", KinesisRecords.sequenceNumber(record))
                    .put("subsequenceNumber", Integer.toString(requireNonNullElse(record.subSequenceNumber(), 0)));
        }
        metadata.put("IngestionTime", Long.toString(record.arrivalMillis()));
    }
}
