package dev.millrace.objects.local;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WindowsNamesTest {
    @ParameterizedTest
    @ValueSource(strings = {"..\\..\\keyring.json", "C:x", "a/b:stream", "what?", ".. /x", "a./b", "a/NUL", "com1.txt"})
    void aKeyThatWindowsWouldReadAsAnotherPathIsRefusedOnlyThere(String key) {
        assertThat(LocalNames.validateKey(key, true)).get().asString().contains("On Windows");
        assertThat(LocalNames.validateKey(key, false)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"year=2026/hose-1-2026-01-01-00-00-00.gz", "null/console.txt", ".hidden/a b"})
    void usualKeysAreTaken(String key) {
        assertThat(LocalNames.validateKey(key, true)).isEmpty();
    }
}
