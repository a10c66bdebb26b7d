package dev.millrace.acceptance.companions;

import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Server;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.http.HttpRequest;
import java.util.Collections;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.cloudwatch.CloudWatchClient;
import software.amazon.awssdk.services.cloudwatch.model.MetricDatum;
import software.amazon.awssdk.services.cloudwatch.model.PutMetricDataResponse;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.model.GetCallerIdentityResponse;

class IdentityAndMetricsTest {
    private static final String FORM = "application/x-www-form-urlencoded; charset=utf-8";
    private static final String PUT_METRIC_DATA = "Action=PutMetricData&Version=2010-08-01";

    private final Server server = Server.shared();

    @Test
    void theCallerIsTheRootOfTheAccountThatOwnsTheStreams() {
        GetCallerIdentityResponse identity =
                server.client(StsClient.builder(), "cn-north-1").getCallerIdentity();

        assertThat(identity.account()).isEqualTo(Server.ACCOUNT);
        assertThat(identity.userId()).isEqualTo(Server.ACCOUNT);
        assertThat(identity.arn()).isEqualTo("arn:aws-cn:iam::000000000000:root");
        assertThat(identity.responseMetadata().requestId()).hasSize(36);
    }

    @Test
    void otherActionsAreRefusedInWordsThatTheSdkCanRead() {
        assertRefused("InvalidAction", server.client(StsClient.builder())::getSessionToken)
                .contains("GetSessionToken", "only GetCallerIdentity");
        assertRefused("InvalidAction", server.client(CloudWatchClient.builder())::listMetrics)
                .contains("ListMetrics", "discards");
    }

    /** The SDK compresses a request of more than 10 KiB. */
    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void metricsAreTakenAsCbor(int count) {
        MetricDatum datum = MetricDatum.builder()
                .metricName("RecordsProcessed")
                .timestamp(server.now())
                .value(1.0)
                .build();

        PutMetricDataResponse reply = server.client(CloudWatchClient.builder())
                .putMetricData(request -> request.namespace("app").metricData(Collections.nCopies(count, datum)));

        assertThat(reply.sdkHttpResponse().firstMatchingHeader("smithy-protocol"))
                .contains("rpc-v2-cbor");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void metricsAreTakenAsAFormAndAsJson(boolean compressed) throws IOException {
        String form = PUT_METRIC_DATA + "&Namespace=app&MetricData.member.1.MetricName=a&MetricData.member.1.Value=1";
        String json = "{\"Namespace\": \"app\", \"MetricData\": [{\"MetricName\": \"a\", \"Value\": 1}]}";

        assertThat(textOf(200, post(FORM, form, compressed))).contains("<PutMetricDataResponse", "<RequestId>");
        assertThat(textOf(
                        200,
                        post("application/x-amz-json-1.0", json, compressed)
                                .header("X-Amz-Target", "GraniteServiceVersion20100801.PutMetricData")))
                .isEqualTo("{}");
    }

    @Test
    void aBadFormIsRefusedWithItsCause() throws IOException {
        assertThat(textOf(400, post(FORM, PUT_METRIC_DATA, false))).contains("Namespace is required");
        assertThat(textOf(400, post(FORM, "Version=2010-08-01", false))).contains("the parameter Action");
        assertThat(textOf(400, post(FORM, "Action=%3Cb%00%3E&Version=1", false)))
                .contains("no operation &lt;b?&gt; of version 1");
        assertThat(textOf(400, post(FORM, "Action=%zz", false))).contains("bad escape");
        assertThat(textOf(400, post(FORM, "a=1&".repeat(50_000), false))).contains("at most 40000 parameters");
        assertThat(textOf(400, post(FORM, "plain", false).header("Content-Encoding", "gzip")))
                .contains("not whole gzip data");
        assertThat(textOf(413, post(FORM, "a".repeat(20 << 20), true))).contains("at most 1048576 bytes");
    }

    private HttpRequest.Builder post(String type, String text, boolean compressed) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try (OutputStream out = compressed ? new GZIPOutputStream(body) : body) {
            out.write(text.getBytes(UTF_8));
        }
        HttpRequest.Builder request = HttpRequest.newBuilder(server.endpoint().resolve("/"))
                .header("Content-Type", type)
                .POST(HttpRequest.BodyPublishers.ofByteArray(body.toByteArray()));
        return compressed ? request.header("Content-Encoding", "gzip") : request;
    }

    private String textOf(int status, HttpRequest.Builder request) {
        RawClient.Reply reply = server.raw().send(request);
        String text = new String(reply.http().body(), UTF_8);
        assertThat(reply.status()).as(text).isEqualTo(status);
        return text;
    }
}
