package dev.millrace.store.sqlite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.store.Item;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteStateTest {
    // Where SQLite's file header keeps PRAGMA user_version.
    private static final int SCHEMA_VERSION_OFFSET = 60;

    private Path file;
    private byte[] original;
    private List<Item> items;
    private long deletedVersion;

    @BeforeEach
    void write(@TempDir Path directory) throws IOException {
        file = directory.resolve("state.db");
        try (SqliteState state = new SqliteState(file)) {
            for (String key : List.of("a", "b", "deleted")) {
                state.commit(new Transaction().put(key, ("value of " + key).getBytes(ISO_8859_1)));
            }
            deletedVersion = state.get("deleted").orElseThrow().version();
            state.commit(new Transaction().delete("deleted"));
            items = state.scan("");
        }
        original = Files.readAllBytes(file);
    }

    @Test
    void aNewerSchemaIsRefusedAndLeftAsItIs() throws IOException {
        ByteBuffer.wrap(original).putInt(SCHEMA_VERSION_OFFSET, 2);
        Files.write(file, original);

        assertRefused("it was written by a newer Millrace (schema 2)");
        assertThat(file).hasBinaryContent(original);
    }

    @Test
    void aFlippedByteInAValueIsReportedWithItsKey() throws IOException {
        flipBit(new String(original, ISO_8859_1).indexOf("value of b"), 0);

        assertRefused("the value of b is damaged");
    }

    @Test
    void aFlipAnywhereIsReportedOrHarmless() throws IOException {
        for (int offset = 0; offset < original.length; offset++) {
            // Nearly all of the zeros are unused space.
            if (original[offset] != 0) {
                flipBit(offset, Integer.numberOfTrailingZeros(original[offset]));
                assertRefusedOrUnchanged("after a flip at " + offset);
            }
        }
    }

    private void assertRefusedOrUnchanged(String when) {
        try (SqliteState state = new SqliteState(file)) {
            assertThat(state.scan("")).as(when).usingRecursiveComparison().isEqualTo(items);
            state.commit(new Transaction().put("deleted", new byte[0]));
            assertThat(state.get("deleted").orElseThrow().version()).as(when).isGreaterThan(deletedVersion);
        } catch (StoreException e) {
            assertThat(e).as(when).hasMessageContaining(file.toString());
        }
    }

    private void flipBit(int offset, int bit) throws IOException {
        byte[] damaged = original.clone();
        damaged[offset] ^= (byte) (1 << bit);
        Files.write(file, damaged);
    }

    private void assertRefused(String reason) {
        assertThatThrownBy(() -> new SqliteState(file))
                .isInstanceOf(StoreException.class)
                .hasMessage("Cannot open " + file + ": " + reason);
    }
}
