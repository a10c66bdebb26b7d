package dev.millrace.iceberg.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BackgroundWriterTest {
    private static final long HALF_A_CHUNK = BackgroundWriter.CHUNK_BYTES / 2;

    private final List<Integer> written = new ArrayList<>();

    @Test
    void writesOfAnySizeAreDoneInOrder() throws IOException {
        Random random = new Random(1);
        List<Integer> numbers = IntStream.range(0, 2000).boxed().toList();

        try (BackgroundWriter writes = new BackgroundWriter()) {
            for (int number : numbers) {
                writes.add(() -> written.add(number), BackgroundWriter.CHUNK_BYTES >> random.nextInt(12));
            }
            writes.finish();
        }

        assertThat(written).isEqualTo(numbers);
    }

    @Test
    void aRowThatFillsAChunkIsWrittenBeforeTheNextIsMade() throws IOException {
        try (BackgroundWriter writes = new BackgroundWriter()) {
            writes.add(() -> written.add(1), 1);
            writes.add(() -> written.add(2), BackgroundWriter.CHUNK_BYTES);

            assertThat(written).containsExactly(1, 2);
        }
    }

    @Test
    void aFailureIsThrownLaterAndNoWriteFollowsIt() throws IOException {
        IOException full = new IOException("The disk is full");

        try (BackgroundWriter writes = new BackgroundWriter()) {
            writes.add(
                    () -> {
                        throw full;
                    },
                    HALF_A_CHUNK);
            writes.add(() -> written.add(1), HALF_A_CHUNK);
            writes.add(() -> written.add(2), 1);

            assertThatThrownBy(writes::finish).isSameAs(full);
        }

        assertThat(written).isEmpty();
    }

    @Test
    void anErrorStaysAnError() throws IOException {
        OutOfMemoryError lack = new OutOfMemoryError();

        try (BackgroundWriter writes = new BackgroundWriter()) {
            writes.add(
                    () -> {
                        throw lack;
                    },
                    HALF_A_CHUNK);
            writes.add(() -> written.add(1), HALF_A_CHUNK);

            assertThatThrownBy(writes::finish).isSameAs(lack);
        }
    }

    @Test
    void theCallerGoesOnDuringAChunkAndClosingWaitsOnlyForThat() throws IOException {
        CompletableFuture<Integer> callerWentOn = new CompletableFuture<>();

        try (BackgroundWriter writes = new BackgroundWriter()) {
            writes.add(() -> written.add(callerWentOn.join()), BackgroundWriter.CHUNK_BYTES - 1);
            writes.add(() -> written.add(2), 1);
            writes.add(() -> written.add(3), 1);
            callerWentOn.complete(1);
        }

        assertThat(written).containsExactly(1, 2);
    }
}
