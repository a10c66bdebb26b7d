package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.millrace.api.Fault;
import dev.millrace.api.Millrace;
import dev.millrace.api.MillraceExtension;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.KinesisAsyncClient;

class ArchiveTest {
    @RegisterExtension
    static final MillraceExtension MILLRACE = new MillraceExtension("--config", "millrace.yaml");

    @Test
    void anOrderIsArchivedAlthoughItsPutIsThrottled(Millrace millrace) throws IOException {
        millrace.setFaults(Fault.throttle().onOperation("PutRecord").times(1));
        try (KinesisAsyncClient kinesis = Clients.kinesisOf(millrace)) {
            kinesis.putRecord(put ->
                            put.streamName("orders").partitionKey("ada").data(SdkBytes.fromUtf8String("{\"id\": 1}")))
                    .join();
        }

        millrace.flush();

        assertEquals(List.of(1L), millrace.faultHits());
        try (Stream<Path> archive = Files.walk(millrace.dataDirectory().resolve("buckets/archive"))) {
            assertEquals(
                    List.of("{\"id\": 1}"),
                    Files.readAllLines(
                            archive.filter(Files::isRegularFile).findAny().orElseThrow()));
        }
    }
}
