package dev.millrace.api;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** The server's {@code InProcess}, as seen from outside its class loader. */
interface Backend {
    URI endpoint();

    Path dataDirectory();

    Instant advanceClock(Duration step);

    List<String> flush(Duration timeout);

    void setFaults(List<Map<String, Object>> rules);

    List<Long> faultHits();

    void close();
}
