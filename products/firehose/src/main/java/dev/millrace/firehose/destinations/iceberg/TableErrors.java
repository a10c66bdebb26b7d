package dev.millrace.firehose.destinations.iceberg;

import dev.millrace.base.BadRecordException;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.delivery.spi.Slice;
import dev.millrace.firehose.output.Bucket;
import dev.millrace.firehose.output.FirehoseErrorOutput;
import java.util.List;

/** The error output of one table: the records that do not fit its columns, or all of them once the engine gives up. */
final class TableErrors extends FirehoseErrorOutput {
    private final Bucket ofTable;

    /** {@code ofTable} is the stream's bucket with the table's own error prefix, if it has one. */
    TableErrors(Bucket ofStream, Bucket ofTable) {
        super(ofStream);
        this.ofTable = ofTable;
    }

    @Override
    public RecordError errorOf(SourceRecord record, BadRecordException rejection) {
        String code = switch (rejection.code()) {
            case MISSING_REQUIRED_FIELD -> "MissingColumnWithinRecord";
            case SCHEMA_MISMATCH -> "MalformedFieldWithinRecord";
            default -> "InvalidPayload";
        };
        return Tables.failure(code, String.valueOf(rejection.getMessage()));
    }

    /** The seeds name stored objects, which a replay must find, so they cannot change. */
    @Override
    public List<ErrorObject> objectsOfRejected(Slice slice) {
        return List.of(ofTable.errorsOf(Tables.ERROR_TYPE, slice.time(), slice.id() + "/misfits"));
    }

    @Override
    public ErrorObject objectOfUndelivered(Slice slice) {
        return ofTable.errorsOf(Tables.ERROR_TYPE, slice.time(), slice.id() + "/undelivered");
    }

    @Override
    public boolean toleratesOutage() {
        return true;
    }
}
