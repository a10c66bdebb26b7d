package dev.millrace.acceptance.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.acceptance.harness.StandIn;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** Stand-ins for STS, a container's agent and an instance's metadata service. Each names the keys that it gives. */
final class CredentialSources {
    final List<StandIn.Call> stsCalls = new CopyOnWriteArrayList<>();
    final List<StandIn.Call> metadataCalls = new CopyOnWriteArrayList<>();
    volatile Duration life = Duration.ofHours(1);
    volatile boolean stsRefuses;

    private final AtomicInteger sessions = new AtomicInteger();
    private final String sts = StandIn.serveAtRoot(this::assumeRole);
    private final String metadata = StandIn.serve("/instance-" + UUID.randomUUID(), this::describeInstance);
    private final String agent = StandIn.serve(
            "/agent-" + UUID.randomUUID(),
            call -> "of-the-pod".equals(call.header("Authorization"))
                    ? keysOf("CONTAINER")
                    : StandIn.Reply.of(401, ""));

    /** Returns the variables of a process that has no keys and no region, and that nothing but itself keeps from the metadata. */
    Map<String, String> variables() {
        return Map.of(
                "AWS_ACCESS_KEY_ID", "",
                "AWS_SECRET_ACCESS_KEY", "",
                "AWS_REGION", "",
                "AWS_DEFAULT_REGION", "",
                "AWS_DEFAULTS_MODE", "auto",
                "AWS_ENDPOINT_URL_STS", sts,
                "AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata,
                "AWS_EC2_METADATA_DISABLED", "false");
    }

    String agent() {
        return agent;
    }

    static String formOf(StandIn.Call call) {
        return URLDecoder.decode(call.text(), UTF_8);
    }

    private StandIn.Reply assumeRole(StandIn.Call call) {
        stsCalls.add(call);
        if (stsRefuses) {
            return StandIn.Reply.of(
                    403,
                    "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not trusted</Message></Error></ErrorResponse>");
        }
        return StandIn.Reply.of(200, """
                <%1$sResponse><%1$sResult><Credentials><AccessKeyId>ROLE%2$d</AccessKeyId>
                <SecretAccessKey>secret</SecretAccessKey><SessionToken>session</SessionToken><Expiration>%3$s</Expiration>
                </Credentials></%1$sResult></%1$sResponse>""".formatted(
                        call.text().replaceFirst(".*\\bAction=(\\w+).*", "$1"),
                        sessions.incrementAndGet(),
                        Instant.now().plus(life)));
    }

    private StandIn.Reply describeInstance(StandIn.Call call) {
        metadataCalls.add(call);
        String path = call.uri().getPath();
        return path.endsWith("/security-credentials/node")
                ? keysOf("INSTANCE")
                : StandIn.Reply.of(200, path.endsWith("/security-credentials/") ? "node" : "token");
    }

    private StandIn.Reply keysOf(String key) {
        return StandIn.Reply.of(200, """
                {"AccessKeyId": "%s", "SecretAccessKey": "secret", "Token": "session", "Expiration": "%s"}""".formatted(key, Instant.now().plus(life)));
    }
}
