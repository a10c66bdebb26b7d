package dev.millrace.acceptance.destinations;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.TestFirehose.query;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.StubServer;
import java.io.IOException;
import java.net.URLDecoder;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.security.Signature;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A stand-in for Snowpipe Streaming, written from Snowflake's REST reference. It commits rows when it is next asked. It
 * rejects a row that has a member "unfit", and as Snowflake does, tells only how many it has rejected.
 *
 * <p>Its account is acme, its user loader, and its tables are in DB.PUBLIC.
 */
public final class Snowpipe implements StubServer.Script {
    public static final String INGEST_HOST = "acme.ingest.snowflakecomputing.com";

    private static final Pattern PIPE = Pattern.compile(
            ".*/v2/streaming/(data/)?databases/DB/schemas/PUBLIC/pipes/(.+)-STREAMING(?:/channels/(\\w+)(/rows)?|:bulk-channel-status)");

    /** A table exists once it has a list here. */
    public final Map<String, List<JsonNode>> tables = new ConcurrentHashMap<>();

    final List<String> scopes = new CopyOnWriteArrayList<>();

    /** Whether the next commit's answer is lost. */
    public volatile boolean losesAnswer;

    /** Runs after each commit, before its answer. */
    public volatile Runnable afterCommit = () -> {};

    private final PublicKey key;
    private final Map<String, Channel> channels = new HashMap<>();

    private static final class Channel {
        final List<JsonNode> rows = new ArrayList<>();
        String continuation;
        String offset;
        String committed;
        long errors;
    }

    public Snowpipe(PublicKey key) {
        this.key = key;
    }

    @Override
    public synchronized StubServer.Reply answer(StubServer.Call call) throws IOException, GeneralSecurityException {
        String bearer = call.header("Authorization").replaceFirst("^Bearer ", "");
        Matcher pipe = PIPE.matcher(call.uri().getPath());
        if (!call.uri().getPath().contains("/databases/")) {
            return isSignedByUser(bearer) ? signIn(call) : StubServer.Reply.of(401, "JWT token is invalid");
        }
        assertThat(bearer).isEqualTo("scoped");
        if (!pipe.matches() || !tables.containsKey(pipe.group(2))) {
            return StubServer.Reply.of(404, "The pipe does not exist");
        }
        String name =
                pipe.group(3) == null ? call.document().at("/channel_names/0").asText() : pipe.group(3);
        Channel channel = channels.computeIfAbsent(pipe.group(2) + "/" + name, absent -> new Channel());
        if (pipe.group(3) == null) {
            return commit(channel, pipe.group(2), name);
        }
        if (pipe.group(4) == null) {
            assertThat(call.method()).isEqualTo("PUT");
            channel.rows.clear();
            channel.offset = channel.committed;
        } else {
            Map<String, String> query = form(call.uri().getRawQuery());
            assertThat(call.body().length).isLessThan(4 << 20);
            if (!query.get("continuationToken").equals(channel.continuation)) {
                return StubServer.Reply.of(400, "STALE_CONTINUATION_TOKEN_SEQUENCER");
            }
            new String(call.inflated(), UTF_8)
                    .lines()
                    .forEach(line -> channel.rows.add(Encoding.JSON.read(line.getBytes(UTF_8))));
            channel.offset = query.get("offsetToken");
        }
        channel.continuation = UUID.randomUUID().toString();
        return StubServer.Reply.of(
                200,
                json("{next_continuation_token: '" + channel.continuation + "', channel_status: "
                        + statusOf(channel, "rows_error_count") + "}"));
    }

    /** Cuts a table's committed token down to its first version, which has no batch id. */
    synchronized void shortenToken(String table) {
        channels.forEach((name, channel) -> {
            if (name.startsWith(table + "/")) {
                channel.committed = channel.committed.replaceFirst("(/[^/]+){2}$", "");
            }
        });
    }

    private StubServer.Reply commit(Channel channel, String table, String name) {
        for (JsonNode row : channel.rows) {
            if (row.has("unfit")) {
                channel.errors++;
            } else {
                tables.get(table).add(row);
            }
        }
        channel.rows.clear();
        channel.committed = channel.offset;
        afterCommit.run();
        boolean lost = losesAnswer;
        losesAnswer = false;
        return StubServer.Reply.of(
                lost ? 503 : 200,
                lost ? "" : json("{channel_statuses: {'" + name + "': " + statusOf(channel, "rows_errors") + "}}"));
    }

    private StubServer.Reply signIn(StubServer.Call call) {
        if (call.uri().getPath().endsWith("/v2/streaming/hostname")) {
            return StubServer.Reply.of(200, INGEST_HOST);
        }
        assertThat(call.uri().getPath()).endsWith("/oauth/token");
        assertThat(form(call.text())).containsEntry("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
        scopes.add(form(call.text()).get("scope"));
        return StubServer.Reply.of(200, json("{token: 'scoped'}"));
    }

    private boolean isSignedByUser(String token) throws GeneralSecurityException {
        String[] parts = token.split("\\.", 3);
        JsonNode claims = Encoding.JSON.read(Base64.getUrlDecoder().decode(parts[1]));
        long now = Instant.now().getEpochSecond();
        Signature rsa = Signature.getInstance("SHA256withRSA");
        rsa.initVerify(key);
        rsa.update((parts[0] + "." + parts[1]).getBytes(UTF_8));
        return rsa.verify(Base64.getUrlDecoder().decode(parts[2]))
                && Encoding.JSON
                        .read(Base64.getUrlDecoder().decode(parts[0]))
                        .get("alg")
                        .asText()
                        .equals("RS256")
                && claims.get("sub").asText().equals("ACME.LOADER")
                && claims.get("iss")
                        .asText()
                        .equals("ACME.LOADER.SHA256:"
                                + Base64.getEncoder()
                                        .encodeToString(MessageDigest.getInstance("SHA-256")
                                                .digest(key.getEncoded())))
                && claims.get("iat").asLong() <= now
                && claims.get("exp").asLong() > now
                && claims.get("exp").asLong() <= now + 3600;
    }

    private static String statusOf(Channel channel, String errorsMember) {
        return "{" + errorsMember + ": " + channel.errors + ", last_error_message: "
                + (channel.errors == 0 ? "null" : "'Failed to cast a value'") + ", last_committed_offset_token: "
                + (channel.committed == null ? "null" : "'" + channel.committed + "'") + "}";
    }

    private static Map<String, String> form(String encoded) {
        return Stream.of(encoded.split("&", -1))
                .map(pair -> pair.split("=", 2))
                .collect(toMap(pair -> pair[0], pair -> URLDecoder.decode(pair[1], UTF_8)));
    }
}
