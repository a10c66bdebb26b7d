package dev.millrace.delivery.sinks;

import dev.millrace.delivery.source.SourceRecord;
import java.io.IOException;

/** Throws the {@link BadRecordException} that writing a record would throw. */
public interface RecordCheck {
    RecordCheck NONE = record -> {};

    void check(SourceRecord record) throws IOException;
}
