package dev.millrace.streams.writing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.fuzz.Body;
import dev.millrace.fuzz.Target;
import dev.millrace.fuzz.Words;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.model.PutRecordRequest;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequest;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;

/** Whatever the control plane's reader takes as a put, the data path's decoder takes too, with the same records. */
public final class KinesisPutTarget implements Target {
    private final Constraints constraints = Body.constraintsOf("streams");
    private final PutDecoder decoder = new PutDecoder(constraints);

    @Override
    public boolean accepts(byte[] input) {
        Body body = Body.of(input);
        boolean single = body.operation() % 2 == 0;
        Optional<Put> put = body.decode(single ? decoder::decodeSingle : decoder::decodeBatch);
        Optional<List<PutRecordsRequestEntry>> expected = single
                ? body.decode(ShapeReader.decoder(PutRecordRequest::builder, constraints))
                        .map(request ->
                                List.of(entry(request.partitionKey(), request.data(), request.explicitHashKey())))
                : body.decode(ShapeReader.decoder(PutRecordsRequest::builder, constraints))
                        .map(PutRecordsRequest::records);
        expected.ifPresent(entries -> {
            List<Put.Item> items = put.orElseThrow().items();
            assertThat(items).hasSameSizeAs(entries);
            for (int index = 0; index < items.size(); index++) {
                assertSame(items.get(index), entries.get(index));
            }
        });
        return put.isPresent();
    }

    private static void assertSame(Put.Item item, PutRecordsRequestEntry entry) {
        assertThat(item.key())
                .isEqualTo(requireNonNullElse(entry.partitionKey(), "").getBytes(UTF_8));
        assertThat(item.data()).isEqualTo(entry.data().asByteArrayUnsafe());
        assertThat(item.explicitHashKey()).isEqualTo(entry.explicitHashKey());
    }

    private static PutRecordsRequestEntry entry(String key, SdkBytes data, String hashKey) {
        return PutRecordsRequestEntry.builder()
                .partitionKey(key)
                .data(data)
                .explicitHashKey(hashKey)
                .build();
    }

    @Override
    public List<byte[]> seeds() {
        SdkBytes data = SdkBytes.fromUtf8String("A payload that is longer than one stride of the search for quotes");
        return Body.seeds(List.of(
                PutRecordRequest.builder()
                        .streamName("orders")
                        .partitionKey("k")
                        .data(data)
                        .explicitHashKey("7")
                        .sequenceNumberForOrdering("49")
                        .build(),
                PutRecordsRequest.builder()
                        .streamARN("arn:aws:kinesis:us-east-1:000000000000:stream/orders")
                        .records(entry("k", data, "7"), entry("é😀", SdkBytes.fromUtf8String(""), null))
                        .build()));
    }

    @Override
    public String words() {
        return Words.JSON + Words.CBOR + "\"DryRun\":true, fDryRun\365";
    }
}
