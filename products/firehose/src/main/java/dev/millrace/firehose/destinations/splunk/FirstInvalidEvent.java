package dev.millrace.firehose.destinations.splunk;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Where in a request the event service stopped. Splunk counts events, and a record may hold any number of them.
 *
 * @param recordsBefore how many records have only events that were taken
 * @param isCertain whether the next record holds the invalid event. Otherwise, a later one may.
 */
record FirstInvalidEvent(int recordsBefore, boolean isCertain) {
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .disable(JsonFactory.Feature.CHARSET_DETECTION)
            .build();

    /** The records must be backed by arrays. */
    static FirstInvalidEvent find(List<ByteBuffer> records, int eventsTaken) {
        int events = 0;
        for (int index = 0; index < records.size(); index++) {
            ByteBuffer data = records.get(index);
            try (JsonParser parser =
                    JSON.createParser(data.array(), data.arrayOffset() + data.position(), data.remaining())) {
                for (JsonToken token; (token = parser.nextToken()) != null; events++) {
                    if (events == eventsTaken || token != JsonToken.START_OBJECT) {
                        return new FirstInvalidEvent(index, events == eventsTaken);
                    }
                    parser.skipChildren();
                }
            } catch (IOException notJson) {
                // If Splunk read on, there is no telling how many events it found in this record.
                return new FirstInvalidEvent(index, events == eventsTaken);
            }
        }
        return new FirstInvalidEvent(0, false);
    }
}
