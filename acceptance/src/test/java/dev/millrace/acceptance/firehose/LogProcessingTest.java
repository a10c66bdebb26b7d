package dev.millrace.acceptance.firehose;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.EachObjectStore;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;

@ParameterizedClass
@EachObjectStore
class LogProcessingTest {
    private static final String LOGS =
            "{\"messageType\":\"DATA_MESSAGE\",\"logEvents\":[{\"id\":\"1\",\"message\":\"één\"},{\"message\":\"two\",\"extractedFields\":{\"message\":\"no\"}}]}";
    private static final String CONTROL =
            "{\"logEvents\":[{\"message\":\"CWL CONTROL MESSAGE\"}],\"messageType\":\"CONTROL_MESSAGE\"}";

    private final Lakehouse house;

    LogProcessingTest(Lakehouse.Kind kind) {
        house = kind.get();
    }

    @Test
    void decompressionTakesOnlyGzippedJsonOfABoundedSize() throws IOException {
        try (TestFirehose hose =
                TestFirehose.toS3(house, processors(processor("Decompression", "CompressionFormat", "GZIP")))) {
            byte[] text = gzip("no JSON");
            Instant before = house.server().now();

            hose.putBytes(List.of(gzip(LOGS), text, "plain".getBytes(UTF_8), gzip("[" + "0,".repeat(6 << 20) + "0]")))
                    .flush();

            assertThat(hose.bodies("data")).containsExactly(LOGS);
            List<JsonNode> errors = hose.errors("decompression-failed");
            assertThat(errors)
                    .map(error -> error.get("errorMessage").asText())
                    .zipSatisfy(
                            List.of("not valid JSON", "not in GZIP format", "larger than 10 MiB"),
                            (message, part) -> assertThat(message).contains(part));
            assertThat(Json.merged(
                            errors.get(0),
                            json("{errorMessage: null, arrivalTimestamp: null, attemptEndingTimestamp: null}")))
                    .isEqualTo(json("{attemptsMade: 1, errorCode: 'Decompression failed.', rawData: '"
                            + Base64.getEncoder().encodeToString(text) + "'}"));
            assertThat(errors.get(0).get("arrivalTimestamp").longValue())
                    .isBetween(
                            before.toEpochMilli(),
                            errors.get(0).get("attemptEndingTimestamp").longValue());
        }
    }

    @Test
    void messagesAreExtractedBeforeTheFunctionWhateverTheOrderOfTheList() throws IOException {
        TestFunction function = TestFunction.transforming(
                text -> text.isEmpty() ? "result: 'ProcessingFailed'" : TestFunction.ok("<" + text + ">"));
        try (TestFirehose hose = TestFirehose.toS3(
                house,
                processors(
                        function.asProcessor(),
                        processor("CloudWatchLogProcessing", "DataMessageExtraction", "True"),
                        processor("Decompression")))) {
            hose.putBytes(List.of(gzip(LOGS), gzip(CONTROL), gzip("{\"other\": 1}")))
                    .flush();

            assertThat(hose.bodies("data")).containsExactly("<één\ntwo\n>");
            assertThat(hose.errors("processing-failed").get(0).get("rawData").binaryValue())
                    .as("still gzipped")
                    .isEqualTo(gzip(CONTROL));
            assertThat(hose.errors("decompression-failed")).hasSize(1);
        }
    }

    private static byte[] gzip(String text) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(text.getBytes(UTF_8));
        }
        return bytes.toByteArray();
    }
}
