package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.millrace.bench.endpoint.Endpoint;
import dev.millrace.bench.load.Batch;
import dev.millrace.bench.load.Put;
import dev.millrace.bench.load.Rotation;
import dev.millrace.bench.load.Workload;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;

/** Makes a run's signed requests: puts once, ahead of time, and the others as they are needed. Thread-safe. */
final class Requests {
    private static final String TARGET_PREFIX = "Kinesis_20131202.";

    // AWS takes a signature for five minutes.
    private static final Duration REUSE_SIGNATURE_FOR = Duration.ofMinutes(4);

    private final AwsV4HttpSigner signer = AwsV4HttpSigner.create();
    private final Endpoint endpoint;
    private final SdkHttpRequest unsigned;
    private final Bodies bodies;
    private final String signingName;
    private final Rotation<PreparedPut> puts;

    Requests(Endpoint endpoint, Workload workload, List<Put> plan) {
        this.endpoint = endpoint;
        this.bodies = new Bodies(workload);
        this.signingName = workload.load().isFirehose() ? "firehose" : "kinesis";
        this.unsigned = SdkHttpRequest.builder()
                .method(SdkHttpMethod.POST)
                .uri(endpoint.uri())
                .putHeader("Content-Type", workload.encoding().contentType())
                .putHeader(
                        "X-Amz-Target",
                        (workload.load().isFirehose() ? "Firehose_20150804." : TARGET_PREFIX)
                                + workload.load().operation())
                .build();
        Map<Batch, ByteBuffer> remainders = plan.stream()
                .map(Put::batch)
                .distinct()
                .collect(Collectors.toMap(batch -> batch, batch -> SignedRequest.direct(bodies.putRemainder(batch))));
        this.puts = new Rotation<>(plan.stream()
                .map(put ->
                        new PreparedPut(bodies.putOpening(put.stream()), requireNonNull(remainders.get(put.batch()))))
                .toList());
    }

    SignedRequest nextPut() {
        return puts.next().request();
    }

    SignedRequest getRecords(String iterator) {
        return signedOnce(unsigned, bodies.getRecords(iterator));
    }

    SignedRequest putRecord(String stream, Batch.Entry entry) {
        return signedOnce(unsigned, bodies.putRecord(stream, entry));
    }

    SignedRequest subscribe(String consumerArn, String shardId) {
        return signedOnce(
                unsigned.toBuilder()
                        .putHeader("X-Amz-Target", TARGET_PREFIX + "SubscribeToShard")
                        .build(),
                bodies.subscribe(consumerArn, shardId));
    }

    private SignedRequest signedOnce(SdkHttpRequest call, byte[] body) {
        ByteBuffer nothing = ByteBuffer.allocate(0);
        return new SignedRequest(ByteBuffer.wrap(signedFront(call, body, nothing)), nothing);
    }

    private byte[] signedFront(SdkHttpRequest call, byte[] opening, ByteBuffer remainder) {
        SdkHttpRequest signed = signer.sign(request -> request.identity(endpoint.credentials())
                        .request(call)
                        .payload(() ->
                                new ByteBufInputStream(Unpooled.wrappedBuffer(ByteBuffer.wrap(opening), remainder)))
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, signingName)
                        .putProperty(
                                AwsV4HttpSigner.REGION_NAME, endpoint.region().id()))
                .request();
        String path = signed.encodedPath().isEmpty() ? "/" : signed.encodedPath();
        StringBuilder head = new StringBuilder("POST " + path + " HTTP/1.1\r\n");
        signed.forEachHeader((name, values) -> head.append(name + ": " + String.join(",", values) + "\r\n"));
        head.append("Content-Length: " + (opening.length + remainder.remaining()) + "\r\n\r\n");
        return ByteBuffer.allocate(head.length() + opening.length)
                .put(head.toString().getBytes(US_ASCII))
                .put(opening)
                .array();
    }

    private final class PreparedPut {
        private final byte[] opening;
        private SignedRequest request;
        private long signedNanos;

        PreparedPut(byte[] opening, ByteBuffer remainder) {
            this.opening = opening;
            this.request = sign(remainder);
        }

        synchronized SignedRequest request() {
            if (System.nanoTime() - signedNanos > REUSE_SIGNATURE_FOR.toNanos()) {
                request = sign(request.remainder());
            }
            return request;
        }

        private SignedRequest sign(ByteBuffer remainder) {
            signedNanos = System.nanoTime();
            return new SignedRequest(SignedRequest.direct(signedFront(unsigned, opening, remainder)), remainder);
        }
    }
}
