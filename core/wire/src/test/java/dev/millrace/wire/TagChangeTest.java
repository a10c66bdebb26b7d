package dev.millrace.wire;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TagChangeTest {
    private static final Map<String, String> FULL =
            IntStream.range(0, TagChange.MAX_TAGS).boxed().collect(toMap(i -> "key" + i, i -> "old"));

    @Test
    void aResourceAtTheLimitTakesNewValuesButNoNewKeys() {
        assertThat(TagChange.add(Map.of("key7", "new"), TagChangeTest::tooMany).applyTo(FULL))
                .hasSize(50)
                .containsEntry("key7", "new");
        assertThatThrownBy(() -> TagChange.add(Map.of("other", ""), TagChangeTest::tooMany)
                        .applyTo(FULL))
                .hasMessage("51 tags");
        assertThat(FULL).hasSize(50).containsEntry("key7", "old");
    }

    @Test
    void removingAnAbsentKeyIsNoError() {
        assertThat(TagChange.remove(List.of("b", "absent")).applyTo(Map.of("c", "3", "b", "2", "a", "1")))
                .containsExactly(entry("a", "1"), entry("c", "3"));
    }

    private static AwsException tooMany(int count) {
        return AwsException.client("TooMany", count + " tags");
    }
}
