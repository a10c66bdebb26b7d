package dev.millrace.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** The promises of {@link State}, and nothing more: any implementation must pass. */
public abstract class StateContract extends StoreContract {
    @Test
    void readsShowACommitAsSoonAsItReturns() {
        assertThat(state().get("a")).isEmpty();

        put("a", "one");
        assertThat(valueOf("a")).isEqualTo("one");

        commit(new Transaction().delete("a"));
        assertThat(state().get("a")).isEmpty();
    }

    @Test
    void valuesVersionsAndDeletionsSurviveReopening() {
        List<String> keys = List.of("empty", "nul\0inside", "quote'\"", "stream/Ünï😀", "stream/ünï😀");
        keys.forEach(key -> put(key, key.equals("empty") ? "" : key));
        put("deleted", "value");
        commit(new Transaction().delete("deleted"));
        List<Item> before = allItems();

        reopen();
        state().catchUp();

        assertThat(keysOf(before)).isEqualTo(keys);
        assertThat(allItems()).usingRecursiveComparison().isEqualTo(before);
    }

    @Test
    void theSizeFollowsWritesAndDeletionsAndSurvivesReopening() {
        put("kept", "first");
        put("kept", "a longer one");
        put("deleted", "value");
        commit(new Transaction().delete("deleted").delete("never there"));
        assertThatTheSizeIsOfAllItems();

        reopen();
        state().catchUp();

        assertThatTheSizeIsOfAllItems();
    }

    @Test
    void aKeyThatIsNotUnicodeIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> put("half \ud83d", "value"));
    }

    @Test
    void theLargestTransactionIsTakenAndOneByteMoreIsNot() {
        byte[] value = new byte[State.MAX_TRANSACTION_BYTES];
        new Random(1).nextBytes(value);

        commit(new Transaction().put("large", value));
        reopen();
        state().catchUp();

        assertThat(state().get("large").orElseThrow().value()).isEqualTo(value);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> commit(new Transaction().put("large", value).put("more", new byte[1])));
    }

    @Test
    void versionsRiseWithEachWriteEvenAcrossADeletionAndAReopening() {
        long first = put("a", "same");
        long second = put("a", "same");
        commit(new Transaction().delete("a"));
        reopen();
        long third = put("a", "same");

        assertThat(List.of(Item.ABSENT, first, second, third)).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void aScanPagesThroughAPrefixInKeyOrder() {
        List.of("b/2", "a/1", "b/", "b0", "b/10", "b", "b/1").forEach(key -> put(key, "value"));

        assertThat(keysOf(state().scan("b/"))).containsExactly("b/", "b/1", "b/10", "b/2");
        assertThat(keysOf(state().scan("b/", "a", 2))).containsExactly("b/", "b/1");
        assertThat(keysOf(state().scan("b/", "b/", 2))).containsExactly("b/1", "b/10");
        assertThat(keysOf(state().scan("b/", "b/11", 2))).containsExactly("b/2");
        assertThat(state().scan("b/", "b/2", 2)).isEmpty();
        assertThat(state().scan("b/", "", 0)).isEmpty();
        assertThat(state().scan("c")).isEmpty();
    }

    @Test
    void allWritesApplyIfAllConditionsHold() {
        long version = put("old", "value");
        long guard = put("guard", "value");

        commit(new Transaction()
                .expect("old", version)
                .expect("guard", guard)
                .expect("new", Item.ABSENT)
                .delete("old")
                .put("new", bytes("value")));

        assertThat(keysOf(allItems())).containsExactly("guard", "new");
        assertThat(state().get("guard").orElseThrow().version()).isEqualTo(guard);
    }

    @Test
    void oneFailedConditionChangesNothingAndTellsNoWatcher() {
        long stale = put("a", "one");
        long current = put("a", "two");
        List<String> heard = watchAll();

        List<Transaction> losers = List.of(
                new Transaction().expect("a", stale),
                new Transaction().expect("a", Item.ABSENT),
                new Transaction().expect("a", current).expect("absent", current));

        assertThat(losers).noneMatch(loser -> state().commit(loser.delete("a").put("b", bytes("value"))));
        assertThat(heard).isEmpty();
        reopen();
        state().catchUp();
        assertThat(keysOf(allItems())).containsExactly("a");
    }

    @Test
    void concurrentConditionalWritesLoseNoUpdateAndScansSeeThemWhole() {
        commit(new Transaction().put("count/a", bytes("0")).put("count/b", bytes("0")));

        List<CompletableFuture<Integer>> writers = inParallel(4, unused -> incrementBoth(20));
        while (!writers.stream().allMatch(CompletableFuture::isDone)) {
            List<Item> both = state().scan("count/");
            assertThat(both.get(0).value()).isEqualTo(both.get(1).value());
        }

        assertThat(joinAll(writers)).containsOnly(20);
        assertThat(List.of(valueOf("count/a"), valueOf("count/b"))).containsOnly("80");
    }

    @Test
    void aWatcherHearsOfLaterChangesUnderItsPrefixInOrder() {
        put("watched/before", "value");
        List<String> heard = new CopyOnWriteArrayList<>();
        state().watch("watched/", heard::add);

        put("watched/b", "value");
        put("other", "value");
        put("watched/a", "value");
        commit(new Transaction().delete("watched/b"));

        assertThat(heard).containsExactly("watched/b", "watched/a", "watched/b");
    }

    @Test
    void aWatcherCanReadTheWholeTransaction() {
        List<List<String>> seen = new CopyOnWriteArrayList<>();
        watchAll(key -> seen.add(keysOf(allItems())));

        commit(new Transaction().put("a", bytes("one")).put("b", bytes("two")));

        assertThat(seen).containsExactly(List.of("a", "b"), List.of("a", "b"));
    }

    @Test
    void aFailingWatcherDisturbsNeitherTheCommitNorOtherWatchers() {
        watchAll(key -> {
            throw new IllegalStateException("a bug in the listener");
        });
        List<String> heard = watchAll();

        put("a", "value");

        assertThat(heard).containsExactly("a");
    }

    @Test
    void serviceTimeSurvivesReopening() {
        store.clock().advance(Duration.ofDays(2));

        reopen();

        assertThat(store.clock().instant()).isEqualTo(realClock.instant().plus(Duration.ofDays(2)));
    }

    private int incrementBoth(int times) {
        int done = 0;
        while (done < times) {
            Item seen = state().get("count/a").orElseThrow();
            byte[] next = bytes(Integer.toString(Integer.parseInt(new String(seen.value(), UTF_8)) + 1));
            Transaction increment = new Transaction()
                    .expect("count/a", seen.version())
                    .put("count/a", next)
                    .put("count/b", next);
            done += state().commit(increment) ? 1 : 0;
        }
        return done;
    }

    /** Awaits it, since a store may write keys of its own between the two looks. */
    private void assertThatTheSizeIsOfAllItems() {
        await().untilAsserted(() -> {
            List<Item> all = state().scan("");
            assertThat(state().size())
                    .isEqualTo(new State.Size(
                            all.size(), all.stream().mapToLong(Item::bytes).sum()));
        });
    }

    private List<Item> allItems() {
        return state().scan("").stream()
                .filter(item -> !item.key().startsWith(State.RESERVED_PREFIX))
                .toList();
    }

    /** Passes over the store's own keys. */
    private void watchAll(Consumer<String> listener) {
        state().watch("", key -> {
            if (!key.startsWith(State.RESERVED_PREFIX)) {
                listener.accept(key);
            }
        });
    }

    private State state() {
        return store.state();
    }

    private void commit(Transaction transaction) {
        assertThat(state().commit(transaction)).isTrue();
    }

    /** Returns the new version. */
    private long put(String key, String value) {
        commit(new Transaction().put(key, bytes(value)));
        return state().get(key).orElseThrow().version();
    }

    private String valueOf(String key) {
        return new String(state().get(key).orElseThrow().value(), UTF_8);
    }

    private List<String> watchAll() {
        List<String> heard = new CopyOnWriteArrayList<>();
        watchAll(heard::add);
        return heard;
    }

    private static List<String> keysOf(List<Item> items) {
        return items.stream().map(Item::key).toList();
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
