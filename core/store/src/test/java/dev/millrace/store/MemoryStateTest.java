package dev.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class MemoryStateTest {
    private final VolatileState state = new VolatileState();

    /** Commits one large transaction with more and more free heap, and prints how much of it shows after each attempt. */
    static final class OnAFullHeap {
        private static final int KEYS = 20_000;

        public static void main(String[] arguments) {
            VolatileState state = new VolatileState();
            Transaction transaction = new Transaction();
            for (int key = 0; key < KEYS; key++) {
                transaction.put("key-" + key, new byte[0]);
            }
            state.commit(new Transaction().put("first", new byte[0]));
            boolean committed = false;
            for (int free = 16; !committed; free *= 2) {
                try {
                    committed = commitWithFreeBlocks(state, transaction, free);
                } catch (OutOfMemoryError expected) {
                    // What shows afterwards is the point.
                }
                System.out.println(state.scan("key-").size());
            }
        }

        private static boolean commitWithFreeBlocks(State state, Transaction transaction, int free) {
            List<byte[]> ballast = new ArrayList<>(10_000);
            try {
                while (true) {
                    ballast.add(new byte[32 << 10]);
                }
            } catch (OutOfMemoryError full) {
                for (int block = 0; block < free; block++) {
                    ballast.remove(ballast.size() - 1);
                }
            }
            boolean committed = state.commit(transaction);
            ballast.clear();
            return committed;
        }
    }

    @Test
    void aTransactionShowsWholeOrNotAtAllWhenTheHeapRunsOut() throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx16m",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        OnAFullHeap.class.getName())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();

        String shown = new String(process.getInputStream().readAllBytes(), UTF_8);

        assertThat(process.waitFor()).isZero();
        assertThat(shown.lines().map(Integer::valueOf).distinct()).containsExactly(0, OnAFullHeap.KEYS);
    }

    @Test
    void aWatcherThatRunsOutOfMemoryFailsNoCommitAndIsToldAgain() {
        AtomicBoolean full = new AtomicBoolean(true);
        List<String> heardLate = new ArrayList<>();
        List<String> heard = new ArrayList<>();
        state.watch("a", key -> {
            if (full.getAndSet(false)) {
                throw new OutOfMemoryError("Injected");
            }
            heardLate.add(key);
        });
        state.watch("", heard::add);

        assertThatCode(() -> state.commit(new Transaction().put("a", new byte[1])))
                .doesNotThrowAnyException();
        state.commit(new Transaction().put("b", new byte[1]));

        assertThat(heard).containsExactly("a", "b");
        assertThat(heardLate).containsExactly("a");
    }

    @Test
    void aJumpThatFailsLeavesTheStateAsItWas() {
        state.commit(new Transaction().put("kept", new byte[1]));
        List<Item> failing = new AbstractList<>() {
            @Override
            public Item get(int index) {
                if (index > 0) {
                    throw new OutOfMemoryError("Injected");
                }
                return new Item("new", new byte[1], 2);
            }

            @Override
            public int size() {
                return 2;
            }
        };

        assertThatThrownBy(() -> state.replaceAll(failing)).hasMessage("Injected");

        assertThat(state.scan("")).map(Item::key).containsExactly("kept");
        assertThat(state.size()).isEqualTo(new State.Size(1, 5));
    }
}
