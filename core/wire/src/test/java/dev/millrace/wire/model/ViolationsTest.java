package dev.millrace.wire.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.wire.AwsException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ViolationsTest {
    private final Violations violations = new Violations();

    @Test
    void oneBreachIsWordedAsOnAws() {
        violations.add("x", "name", "be better");

        assertThat(message())
                .isEqualTo(
                        "1 validation error detected: Value 'x' at 'name' failed to satisfy constraint: Member must be better");
    }

    @Test
    void severalAreCountedAndJoined() {
        violations.addMissing("name");
        violations.add(0, "count", "be more");

        assertThat(message())
                .isEqualTo("2 validation errors detected:"
                        + " Value null at 'name' failed to satisfy constraint: Member must not be null;"
                        + " Value '0' at 'count' failed to satisfy constraint: Member must be more");
    }

    @Test
    void blobsAndListsOfStructuresAreNotEchoed() {
        violations.add(new byte[1], "data", "be less");
        violations.add(List.of(new Object()), "records", "be fewer");
        violations.add(List.of("a", "b"), "keys", "be fewer");

        assertThat(message()).contains("Value at 'data'", "Value at 'records'", "Value '[a, b]' at 'keys'");
    }

    @Test
    void aHugeValueIsCutBetweenCodePoints() {
        violations.add("x" + "🔑".repeat(1_000_000), "key", "be shorter");

        assertThat(message()).hasSizeLessThan(5000).contains("🔑...' at 'key'");
    }

    @Test
    void everyBreachIsCountedButOnlyAHundredAreListed() {
        IntStream.rangeClosed(1, 5000).forEach(index -> violations.addMissing("item." + index));

        assertThat(message())
                .startsWith("5000 validation errors")
                .contains("'item.100'")
                .doesNotContain("'item.101'");
    }

    private String message() {
        AwsException error = catchThrowableOfType(AwsException.class, violations::throwIfAny);
        assertThat(error.type()).isEqualTo("ValidationException");
        return error.getMessage();
    }
}
