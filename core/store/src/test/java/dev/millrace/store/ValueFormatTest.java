package dev.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ValueFormatTest {
    private final ValueFormat<Sample> format = new ValueFormat<>(Sample.class, 2);

    private record Sample(long count, @Nullable String note) {}

    @Test
    void aValueIsAVersionByteThenJsonWithoutNulls() {
        assertThat(format.encode(new Sample(7, null))).asString(UTF_8).isEqualTo("\2{\"count\":7}");
    }

    @Test
    void aValueComesBackAsItWent() {
        Sample sample = new Sample(Long.MAX_VALUE, "Ünï😀\"");

        assertThat(format.decode(new Item("key", format.encode(sample), 1))).isEqualTo(sample);
    }

    @Test
    void anOlderVersionMayLackComponents() {
        assertThat(format.decode(item("\1{\"count\":7}"))).isEqualTo(new Sample(7, null));
    }

    @Test
    void aVersionBeforeTheOldestIsRefused() {
        ValueFormat<Sample> fromTwo = new ValueFormat<>(Sample.class, 2, 3);

        assertThat(fromTwo.decode(item("\2{\"count\":7}"))).isEqualTo(new Sample(7, null));
        assertThatThrownBy(() -> fromTwo.decode(item("\1{\"count\":7}")))
                .isInstanceOf(StoreException.class)
                .hasMessage("The value of stream/a has a version that is no longer read");
    }

    @Test
    void aNewerVersionIsRefused() {
        assertThatThrownBy(() -> format.decode(item("\3{\"count\":7}")))
                .isInstanceOf(StoreException.class)
                .hasMessage("The value of stream/a was written by a newer Millrace");
    }

    @Test
    void anUnreadableValueIsReportedWithItsKey() {
        assertThatThrownBy(() -> format.decode(item("\2{\"count\"")))
                .isInstanceOf(StoreException.class)
                .hasMessageStartingWith("Cannot read the value of stream/a");
    }

    private static Item item(String value) {
        return new Item("stream/a", value.getBytes(UTF_8), 1);
    }
}
