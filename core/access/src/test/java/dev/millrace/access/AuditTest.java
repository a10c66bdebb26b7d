package dev.millrace.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.store.ManualClock;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AuditTest {
    private static final Caller CALLER = new Caller(Trial.STREAM.scope());

    private final ManualClock clock = new ManualClock();
    private final List<String> lines = new ArrayList<>();
    private final Audit audit = new Audit(line -> lines.add(new String(line, UTF_8)), clock);

    @Test
    void aCallersTextCannotForgeALine() throws IOException {
        String resource = "x\"}\n{\"event\":\"change\"";

        audit.denial(CALLER, Permission.on("s3:GetObject", resource, Trial.OWNER), "no");

        assertThat(lines).singleElement().asString().hasLineCount(1).endsWith("}\n");
        assertThat(new ObjectMapper().readTree(lines.get(0)).get("resource").asText())
                .isEqualTo(resource);
    }

    @Test
    void aFloodOfRefusalsIsCountedAndCrowdsOutNoChange() {
        for (int count = 0; count < 2500; count++) {
            audit.refusedConnection(InetAddress.getLoopbackAddress(), "no");
        }
        audit.change(CALLER, Permission.on("kinesis:DeleteStream", Trial.STREAM), null);
        clock.advance(Duration.ofSeconds(1));
        audit.refusedConnection(InetAddress.getLoopbackAddress(), "no");

        assertThat(lines).hasSize(2002);
        assertThat(lines.get(2000)).contains("kinesis:DeleteStream", "\"outcome\":\"ok\"");
        assertThat(lines.get(2001)).contains("\"omittedBefore\":500");
    }
}
