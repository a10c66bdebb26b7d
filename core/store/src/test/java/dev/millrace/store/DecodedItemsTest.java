package dev.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class DecodedItemsTest {
    private final State state = new VolatileState();
    private final DecodedItems<String> texts = new DecodedItems<>(state, "texts/");
    private final List<Long> decodedVersions = new ArrayList<>();

    @Test
    void aVersionIsDecodedOnce() {
        Item item = put("one");

        assertThat(List.of(textOf(item), textOf(item))).containsOnly("one");
        assertThat(decodedVersions).containsExactly(item.version());
    }

    @Test
    void aReaderWhoComesLateWithAnOldItemDoesNotHideTheNewOne() {
        Item old = put("one");
        Item latest = put("two");

        assertThat(textOf(old)).isEqualTo("one");
        assertThat(textOf(latest)).isEqualTo("two");
    }

    private Item put(String text) {
        state.commit(new Transaction().put("texts/a", text.getBytes(UTF_8)));
        return state.get("texts/a").orElseThrow();
    }

    private String textOf(Item wanted) {
        return texts.of(wanted, item -> {
            decodedVersions.add(item.version());
            return new String(item.value(), UTF_8);
        });
    }
}
