package dev.millrace.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.streams.KinesisModel;
import dev.millrace.streams.catalog.StreamSettings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.model.AccessDeniedException;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;

/** Puts each line of a text to a stream, as one record, at least once. */
public final class LineProducer {

    private final Connection connection;
    private final StreamName stream;
    private final PartitionKeys keys;
    private final Charset charset;
    private final int maxRecordBytes;

    /**
     * What has been put.
     *
     * @param bytes of keys and data
     * @param retries how often a line was refused by itself, and sent again
     */
    public record Totals(long lines, long bytes, long retries) {}

    /** Describes the stream at once, so that the user does not type lines for a stream that does not exist. */
    public LineProducer(Connection connection, StreamName stream, PartitionKeys keys, Charset charset) {
        this.connection = connection;
        this.stream = stream;
        this.keys = keys;
        this.charset = charset;
        maxRecordBytes = maxRecordKib() << 10;
    }

    /** Checks the lines without sending them, and returns their number. Throws if any line cannot be put. */
    public long count(InputStream text) throws IOException {
        AtomicLong lines = new AtomicLong();
        new Lines(text, charset, maxRecordBytes).forEach((number, line) -> {
            sizeOf(number, keys.of(number, line), line);
            lines.incrementAndGet();
        });
        return lines.get();
    }

    public Totals send(InputStream text, Consumer<Totals> onProgress) throws IOException {
        PutRecordsBatcher batches = new PutRecordsBatcher(connection, stream, onProgress);
        try {
            new Lines(text, charset, maxRecordBytes).forEach(new Lines.Sink() {
                @Override
                public void accept(long number, ByteBuffer line) {
                    String key = keys.of(number, line);
                    batches.add(
                            number,
                            PutRecordsRequestEntry.builder()
                                    .partitionKey(key)
                                    .data(SdkBytes.fromByteBuffer(line))
                                    .build(),
                            sizeOf(number, key, line));
                }

                @Override
                public void idle() {
                    batches.drain();
                }
            });
        } catch (ClientException e) {
            if (batches.hasGivenUp()) {
                throw e;
            }
            throw new ClientException(
                    e.getMessage() + " (the " + batches.drain().lines() + " lines before it were put)", e);
        }
        return batches.drain();
    }

    private int sizeOf(long number, String key, ByteBuffer line) {
        int size = key.getBytes(UTF_8).length + line.remaining();
        if (size > maxRecordBytes) {
            throw Lines.mistake(
                    number,
                    "and its key are longer than the " + maxRecordBytes
                            + " bytes that a record of this stream may have");
        }
        return size;
    }

    private int maxRecordKib() {
        try {
            return requireNonNullElse(
                    connection
                            .call(kinesis -> kinesis.describeStreamSummary(request ->
                                            request.streamName(stream.name()).streamARN(stream.arn()))
                                    .streamDescriptionSummary())
                            .maxRecordSizeInKiB(),
                    StreamSettings.DEFAULT_MAX_RECORD_KIB);
        } catch (ClientException e) {
            // A producer may be allowed to put and nothing else.
            if (e.getCause() instanceof AccessDeniedException) {
                return KinesisModel.MAX_RECORD_KIB;
            }
            throw e;
        }
    }
}
