package dev.millrace.acceptance.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.AbstractStringAssert;

/** Sends what an SDK would not, and shows what an SDK would hide. */
public final class RawClient {
    private final URI endpoint;
    private final HttpClient http;

    public record Reply(HttpResponse<byte[]> http) {
        public int status() {
            return http.statusCode();
        }

        public String header(String name) {
            return http.headers().firstValue(name).orElse("");
        }

        public String text() {
            return new String(http.body(), UTF_8);
        }

        public JsonNode document() {
            boolean cbor = header("Content-Type").equals(Encoding.CBOR.contentType());
            return (cbor ? Encoding.CBOR : Encoding.JSON).read(http.body());
        }

        public JsonNode success() {
            assertThat(status()).as(() -> document().toString()).isEqualTo(200);
            return document();
        }

        /** As {@link #assertError}, for the Iceberg catalog. */
        public AbstractStringAssert<?> assertCatalogError(int status) {
            JsonNode error = document().path("error");
            assertThat(List.of(status(), error.path("code").asInt()))
                    .as(error::toString)
                    .containsOnly(status);
            return assertThat(error.path("message").asText()).isNotEmpty();
        }

        /** Asserts an error's status and type, and goes on to its message. */
        public AbstractStringAssert<?> assertError(int status, String type) {
            JsonNode error = document();
            assertThat(status() + " " + error.path("__type").asText())
                    .as(error::toString)
                    .isEqualTo(status + " " + type);
            return assertThat(error.path("message").asText()).isNotEmpty();
        }
    }

    private RawClient(URI endpoint, HttpClient.Builder http) {
        this.endpoint = endpoint;
        this.http = http.proxy(HttpClient.Builder.NO_PROXY).build();
    }

    static RawClient http1(Server server) {
        return new RawClient(server.endpoint(), HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1));
    }

    /** The JDK's client opens with HTTP/2 only over TLS. */
    public static RawClient overTls(Server server, HttpClient.Version version) {
        return new RawClient(
                server.tlsEndpoint(),
                HttpClient.newBuilder()
                        .version(version)
                        .sslContext(TrustedCertificate.context(server.selfSignedCertificate())));
    }

    public Reply call(String operation, Encoding encoding, Map<String, ?> members) {
        return call(operation, encoding, encoding.write(members));
    }

    public Reply call(String operation, Encoding encoding, byte[] body) {
        return send(request(operation, encoding).POST(HttpRequest.BodyPublishers.ofByteArray(body)));
    }

    /** Makes a call whose reply stays on the connection until it is read. */
    public InputStream open(String operation, Map<String, ?> members) {
        HttpRequest request = request(operation, Encoding.CBOR)
                .POST(HttpRequest.BodyPublishers.ofByteArray(Encoding.CBOR.write(members)))
                .build();
        HttpResponse<InputStream> response = http.sendAsync(request, HttpResponse.BodyHandlers.ofInputStream())
                .join();
        assertThat(response.statusCode()).isEqualTo(200);
        return response.body();
    }

    public Reply get(String path) {
        return send(as("test", path));
    }

    public Reply post(String path, String body) {
        return send(as("test", path).POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    /** Signs in with a key of {@link Users}, if the path is one that takes HTTP Basic. */
    public HttpRequest.Builder as(String key, String path) {
        HttpRequest.Builder request = HttpRequest.newBuilder(endpoint.resolve(path));
        return path.startsWith("/_millrace/") || path.startsWith("/iceberg/")
                ? request.header("Authorization", basic(key, key))
                : request;
    }

    public static String basic(String key, String secret) {
        return "Basic " + Base64.getEncoder().encodeToString((key + ":" + secret).getBytes(UTF_8));
    }

    public HttpRequest.Builder request(String operation, Encoding encoding) {
        return HttpRequest.newBuilder(endpoint.resolve("/"))
                .header("X-Amz-Target", "Kinesis_20131202." + operation)
                .header("Content-Type", encoding.contentType())
                .header(
                        "Authorization",
                        "AWS4-HMAC-SHA256 Credential=test/20250101/us-east-1/kinesis/aws4_request,"
                                + " SignedHeaders=host, Signature=0");
    }

    public Reply send(HttpRequest.Builder request) {
        HttpResponse<byte[]> response = http.sendAsync(
                        request.timeout(Await.TIMEOUT).build(), HttpResponse.BodyHandlers.ofByteArray())
                .join();
        assertThat(response.version()).isEqualTo(http.version());
        return new Reply(response);
    }
}
