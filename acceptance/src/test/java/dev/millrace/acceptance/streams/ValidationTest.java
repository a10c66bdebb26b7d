package dev.millrace.acceptance.streams;

import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static dev.millrace.acceptance.harness.Refusals.assertViolates;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.kinesis.KinesisClient;

class ValidationTest {
    private final KinesisClient kinesis = Server.shared().kinesis();
    private final TestStream absent = new TestStream(kinesis, "absent");

    @Test
    void aMissingMemberIsNamed() {
        assertViolates("Value null at 'streamName'", "not be null", () -> kinesis.createStream(request -> {}));
        assertViolates("Value null at 'data'", "not be null", () -> absent.put("", request -> request.data(null)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a/b", "../up", "two words", "line\n", "é"})
    void aPatternMustMatchTheWholeValue(String name) {
        assertViolates(
                "Value '" + name + "' at 'streamName'",
                "satisfy regular expression pattern: [a-zA-Z0-9_.-]+",
                () -> kinesis.createStream(request -> request.streamName(name)));
    }

    @Test
    void stringsAreEchoedWhole() {
        String key = "k".repeat(257);

        assertViolates(
                "Value '" + key + "' at 'partitionKey'",
                "have length less than or equal to 256",
                () -> absent.put("", request -> request.partitionKey(key)));
    }

    @Test
    void numbersHaveBounds() {
        assertViolates(
                "Value '0' at 'shardCount'",
                "have value greater than or equal to 1",
                () -> absent.create(request -> request.shardCount(0)));
        assertViolates(
                "Value '10001' at 'limit'",
                "have value less than or equal to 10000",
                () -> kinesis.getRecords(request -> request.shardIterator("any").limit(10_001)));
    }

    @Test
    void anEnumListsItsValuesUnderItsNestedPath() {
        assertViolates(
                "Value 'FAST' at 'streamModeDetails.streamMode'",
                "satisfy enum value set: [ON_DEMAND, PROVISIONED]",
                () -> absent.create(request -> request.streamModeDetails(details -> details.streamMode("FAST"))));
    }

    @Test
    void listsCountFromOne() {
        assertViolates(
                "Value '' at 'records.2.member.partitionKey'",
                "have length greater than or equal to 1",
                () -> absent.putAll(List.of(TestStream.entry("key", new byte[1]), TestStream.entry("", new byte[1]))));
    }

    @Test
    void severalBreachesComeInOneMessage() {
        assertRefused("ValidationException", () -> kinesis.createStream(request -> request.shardCount(0)))
                .startsWith("2 validation errors detected: ")
                .contains("Value '0' at 'shardCount'", "; ", "Value null at 'streamName'");
    }
}
