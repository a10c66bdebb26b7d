package dev.millrace.acceptance.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.acceptance.harness.Encoding;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.TrustedCertificate;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import software.amazon.awssdk.http.Protocol;
import software.amazon.awssdk.http.ProtocolNegotiation;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.http.nio.netty.NettyNioAsyncHttpClient;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;
import software.amazon.awssdk.services.kinesis.KinesisClient;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordResponse;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.Record;
import software.amazon.awssdk.services.kinesis.model.ResourceNotFoundException;
import software.amazon.awssdk.services.kinesis.model.ShardIteratorType;

class JavaSdkTest {
    private final Server server = Server.shared();

    @Test
    void theSyncClientRoundTripsInCbor() {
        TestStream stream = TestStream.create(server.kinesis(), 1);
        Instant before = server.now();

        PutRecordResponse put = stream.put("één");

        assertThat(put.sdkHttpResponse().firstMatchingHeader("Content-Type")).hasValue(Encoding.CBOR.contentType());
        assertThat(stream.readAll()).singleElement().satisfies(record -> {
            assertThat(record.data().asUtf8String()).isEqualTo("één");
            assertThat(record.partitionKey()).isEqualTo("key");
            assertThat(record.sequenceNumber()).isEqualTo(put.sequenceNumber());
            assertThat(record.approximateArrivalTimestamp()).isBetween(before.minusMillis(1), server.now());
        });
    }

    @Test
    void theSyncClientRoundTripsOverTls() {
        KinesisClient kinesis = server.kinesis(builder -> builder.endpointOverride(server.tlsEndpoint())
                .httpClientBuilder(Apache5HttpClient.builder().tlsTrustManagersProvider(this::trust)));
        TestStream stream = TestStream.create(kinesis, 1);

        stream.put("secret");

        assertThat(stream.readTexts()).containsExactly("secret");
    }

    @Test
    void theAsyncClientRoundTripsOverPlainHttp2() {
        assertRoundTrip(server.asyncKinesis(builder -> {}));
    }

    @ParameterizedTest
    @EnumSource(ProtocolNegotiation.class)
    void theAsyncClientRoundTripsOverTls(ProtocolNegotiation negotiation) {
        assertRoundTrip(server.asyncKinesis(builder -> builder.endpointOverride(server.tlsEndpoint())
                .httpClientBuilder(NettyNioAsyncHttpClient.builder()
                        .protocol(Protocol.HTTP2)
                        .protocolNegotiation(negotiation)
                        .tlsTrustManagersProvider(this::trust))));
    }

    @Test
    void theAsyncClientUnderstandsErrors() {
        KinesisAsyncClient kinesis = server.asyncKinesis(builder -> {});

        assertThatThrownBy(kinesis.describeStream(request -> request.streamName("absent"))::join)
                .cause()
                .isInstanceOfSatisfying(ResourceNotFoundException.class, error -> {
                    assertThat(error).hasMessageStartingWith("Stream absent under account 000000000000 not found.");
                    assertThat(error.requestId()).hasSize(36);
                    assertThat(error.extendedRequestId()).isBase64();
                });
    }

    private static void assertRoundTrip(KinesisAsyncClient kinesis) {
        String name = TestStream.newName();
        // Larger than HTTP/2's windows, so that flow control has to work in both directions.
        byte[] large = new byte[1 << 20];
        new Random(1).nextBytes(large);
        List<PutRecordsRequestEntry> entries =
                List.of(TestStream.entry("a", large), TestStream.entry("b", large), TestStream.entry("c", new byte[1]));

        kinesis.createStream(request -> request.streamName(name).shardCount(1)).join();
        kinesis.waiter()
                .waitUntilStreamExists(request -> request.streamName(name))
                .join();
        kinesis.putRecords(request -> request.streamName(name).records(entries)).join();
        GetRecordsResponse page = kinesis.getShardIterator(request -> request.streamName(name)
                        .shardId(TestStream.shardId(0))
                        .shardIteratorType(ShardIteratorType.TRIM_HORIZON))
                .thenCompose(start -> kinesis.getRecords(request -> request.shardIterator(start.shardIterator())))
                .join();

        assertThat(page.records())
                .extracting(Record::data)
                .isEqualTo(entries.stream().map(PutRecordsRequestEntry::data).toList());
    }

    private TrustManager[] trust() {
        return TrustedCertificate.managers(server.selfSignedCertificate());
    }
}
