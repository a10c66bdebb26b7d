package dev.millrace.server.demo;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/** The demo's events: orders of the last two hours, and a few that a careless producer might send. */
final class Orders {
    static final String SCHEMA = """
            {"type": "object",
             "required": ["order_id", "placed_at", "item", "quantity"],
             "properties": {
               "order_id": {"type": "integer"},
               "placed_at": {"type": "string", "format": "date-time"},
               "item": {"type": "string"},
               "quantity": {"type": "integer", "minimum": 1, "maximum": 1000},
               "price": {"type": "number", "multipleOf": 0.01}}}
            """;

    private static final int GOOD = 497;
    private static final List<String> ITEMS = List.of("rye flour", "oat flour", "semolina", "bran", "spelt");

    private Orders() {}

    static List<String> before(Instant now) {
        Random random = new Random(1);
        List<String> events = new ArrayList<>();
        for (int id = 1; id <= GOOD; id++) {
            events.add(String.format(
                    Locale.ROOT,
                    "{\"order_id\": %d, \"placed_at\": \"%s\", \"item\": \"%s\", \"quantity\": %d, \"price\": %.2f}",
                    id,
                    now.truncatedTo(ChronoUnit.SECONDS).minusSeconds(14L * (GOOD - id)),
                    ITEMS.get(random.nextInt(ITEMS.size())),
                    1 + random.nextInt(9),
                    random.nextDouble(1, 20)));
        }
        events.add(100, events.get(0).replace("\"order_id\": 1", "\"order_id\": \"first\""));
        events.add(200, "{\"order_id\": 9000, \"item\": \"bran\", \"quantity\": 1}");
        events.add(300, "order 9001: two sacks of rye");
        return events;
    }
}
