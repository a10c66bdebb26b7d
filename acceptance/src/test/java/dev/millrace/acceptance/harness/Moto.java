package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpRequest;
import java.util.List;
import java.util.Map;

/** A real moto on loopback, in the tests' account. */
public final class Moto implements AutoCloseable {
    private final int port = Ports.free(1).get(0);
    private final Program program = new Program(
            List.of(Tools.require("moto", "bin/moto_server").toString(), "-H", "127.0.0.1", "-p", "" + port),
            Map.of("MOTO_ACCOUNT_ID", Server.ACCOUNT));

    public int awaitPort() {
        eventually().until(() -> program.errors().contains("Running on"));
        return port;
    }

    public String address() {
        return "http://127.0.0.1:" + awaitPort();
    }

    /** Makes a call that must succeed, and returns its reply. The signature only tells moto the service. */
    public String call(RawClient client, String service, String body, String... headers) {
        RawClient.Reply reply = client.send(HttpRequest.newBuilder(URI.create(address() + "/"))
                .headers(headers)
                .header(
                        "Authorization",
                        "AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/" + service
                                + "/aws4_request, SignedHeaders=host, Signature=0")
                .POST(HttpRequest.BodyPublishers.ofString(body)));
        assertThat(reply.status()).as(reply::text).isEqualTo(200);
        return reply.text();
    }

    @Override
    public void close() {
        program.close();
    }
}
