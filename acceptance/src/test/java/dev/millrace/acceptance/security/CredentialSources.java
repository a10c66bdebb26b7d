package dev.millrace.acceptance.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.acceptance.harness.StubServer;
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
    final List<StubServer.Call> stsCalls = new CopyOnWriteArrayList<>();
    final List<StubServer.Call> metadataCalls = new CopyOnWriteArrayList<>();
    volatile Duration life = Duration.ofHours(1);
    volatile boolean stsRefuses;

    private final AtomicInteger sessions = new AtomicInteger();
    private final String sts = StubServer.serveAtRoot(this::assumeRole);
    private final String metadata = StubServer.serve("/instance-" + UUID.randomUUID(), this::describeInstance);
    private final String agent = StubServer.serve(
            "/agent-" + UUID.randomUUID(),
            call -> "of-the-pod".equals(call.header("Authorization"))
                    ? keysOf("CONTAINER")
                    : StubServer.Reply.of(401, ""));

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

    static String formOf(StubServer.Call call) {
        return URLDecoder.decode(call.text(), UTF_8);
    }

    private StubServer.Reply assumeRole(StubServer.Call call) {
        stsCalls.add(call);
        if (stsRefuses) {
            return StubServer.Reply.of(
                    403,
                    "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not trusted</Message></Error></ErrorResponse>");
        }
        return StubServer.Reply.of(200, """
                <%1$sResponse><%1$sResult><Credentials><AccessKeyId>ROLE%2$d</AccessKeyId>
                <SecretAccessKey>secret</SecretAccessKey><SessionToken>session</SessionToken><Expiration>%3$s</Expiration>
                </Credentials></%1$sResult></%1$sResponse>""".formatted(
                        call.text().replaceFirst(".*\\bAction=(\\w+).*", "$1"),
                        sessions.incrementAndGet(),
                        Instant.now().plus(life)));
    }

    private StubServer.Reply describeInstance(StubServer.Call call) {
        metadataCalls.add(call);
        String path = call.uri().getPath();
        return path.endsWith("/security-credentials/node")
                ? keysOf("INSTANCE")
                : StubServer.Reply.of(200, path.endsWith("/security-credentials/") ? "node" : "token");
    }

    private StubServer.Reply keysOf(String key) {
        return StubServer.Reply.of(200, """
                {"AccessKeyId": "%s", "SecretAccessKey": "secret", "Token": "session", "Expiration": "%s"}""".formatted(key, Instant.now().plus(life)));
    }
}
