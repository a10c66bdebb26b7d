package dev.millrace.acceptance.soak;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HexFormat;

/** A record of the soak. All that it holds follows from its id, so a consumer can tell whether it came whole. */
record Event(int id) {
    static final int KEYS = 64;
    static final String SCHEMA = """
            {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"},
             "at": {"type": "string", "format": "date-time"}, "text": {"type": "string"}}}""";

    /** A key's events have rising ids. */
    static Event of(int key, int rank) {
        return new Event(rank * KEYS + key);
    }

    static Event parse(String json) {
        Event event = new Event(Integer.parseInt(json, json.indexOf(':') + 1, json.indexOf(','), 10));
        assertThat(json).isEqualTo(event.json());
        return event;
    }

    static Event ofRow(JsonNode row) {
        Event event = new Event(row.get("id").asInt());
        assertThat(row.get("text").asText()).isEqualTo(event.text());
        return event;
    }

    int key() {
        return id % KEYS;
    }

    /** Such an event fits neither table, and must end as a dead letter or in the error output. */
    boolean isFlawed() {
        return id % 997 == 0;
    }

    /** Returns about 500 bytes. No table has a column for the padding. */
    String json() {
        String at = isFlawed() ? "never" : "2026-03-01T1" + id % 2 + ":30:00Z";
        return "{\"id\":" + id + ",\"at\":\"" + at + "\",\"text\":\"" + text() + "\",\"padding\":\"" + text().repeat(26)
                + "\"}";
    }

    private String text() {
        return HexFormat.of().toHexDigits(id * 0x9E3779B97F4A7C15L);
    }
}
