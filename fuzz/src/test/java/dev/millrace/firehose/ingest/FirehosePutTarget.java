package dev.millrace.firehose.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.fuzz.Body;
import dev.millrace.fuzz.Target;
import dev.millrace.fuzz.Words;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.firehose.model.PutRecordBatchRequest;
import software.amazon.awssdk.services.firehose.model.PutRecordRequest;
import software.amazon.awssdk.services.firehose.model.Record;

/** Whatever the control plane's reader takes as a put, the data path's decoder takes too, with the same records. */
public final class FirehosePutTarget implements Target {
    private final Constraints constraints = Body.constraintsOf("firehose/model");
    private final PutDecoder decoder = new PutDecoder(constraints);

    @Override
    public boolean accepts(byte[] input) {
        Body body = Body.of(input);
        boolean batch = body.operation() % 2 == 1;
        Optional<PutDecoder.Put> put = body.decode(in -> decoder.decode(in, batch));
        Optional<List<Record>> expected = batch
                ? body.decode(ShapeReader.decoder(PutRecordBatchRequest::builder, constraints))
                        .map(PutRecordBatchRequest::records)
                : body.decode(ShapeReader.decoder(PutRecordRequest::builder, constraints))
                        .map(request -> List.of(request.record()));
        expected.ifPresent(records -> assertThat(put.orElseThrow().entries())
                .map(entry -> recordOf(entry.data()))
                .isEqualTo(records));
        return put.isPresent();
    }

    private static Record recordOf(byte[] data) {
        return Record.builder().data(SdkBytes.fromByteArray(data)).build();
    }

    @Override
    public List<byte[]> seeds() {
        Record record = recordOf("A payload that is longer than one stride of the search for quotes".getBytes(UTF_8));
        return Body.seeds(List.of(
                PutRecordRequest.builder()
                        .deliveryStreamName("logs")
                        .record(record)
                        .build(),
                PutRecordBatchRequest.builder()
                        .deliveryStreamName("logs")
                        .records(record, recordOf(new byte[0]))
                        .build()));
    }

    @Override
    public String words() {
        return Words.JSON + Words.CBOR;
    }
}
