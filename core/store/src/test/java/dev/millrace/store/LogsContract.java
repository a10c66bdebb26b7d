package dev.millrace.store;

import static dev.millrace.store.Logs.NO_DATA_KEY;
import static dev.millrace.store.ReadResult.Stop.CAUGHT_UP;
import static dev.millrace.store.ReadResult.Stop.MORE;
import static dev.millrace.store.ReadResult.Stop.SEALED;
import static dev.millrace.store.StoredRecord.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** The promises of {@link Logs}, and nothing more: any implementation must pass. */
public abstract class LogsContract extends LogsFixture {
    @Nested
    class Appending {
        @Test
        void eachShardGetsItsOwnEntriesInOrderAtRisingPositions() {
            List<StoredRecord> first = append(entry(1, "a"), entry(0, "b"), entry(1, "c"));
            List<StoredRecord> second = append(entry(1, "d"));

            assertThat(records(0)).containsExactly(first.get(1));
            assertThat(records(1)).containsExactly(first.get(0), first.get(2), second.get(0));
            assertThat(records(2)).isEmpty();
            assertRising(records(1));
        }

        @Test
        void keysAndDataOfEverySizeComeBackAsTheyWent() {
            byte[] key = new byte[Entry.MAX_KEY_BYTES];
            byte[] data = new byte[10 << 20];
            new Random(1).nextBytes(key);
            new Random(2).nextBytes(data);

            List<StoredRecord> stored =
                    append(entry(0, "", "no key"), entry(0, "no data", ""), entry(0, "", ""), new Entry(0, key, data));

            assertThat(records(0)).isEqualTo(stored);
            reopen();
            assertThat(records(0)).isEqualTo(stored);
        }

        @Test
        void theLargestAppendIsTakenAndOneByteMoreIsNot() {
            Entry half = new Entry(0, new byte[0], new byte[Logs.MAX_APPEND_BYTES / 2]);

            List<StoredRecord> stored = append(half, half);

            assertThatThrownBy(() -> append(half, half, entry(0, "", "x"))).hasStackTraceContaining("IllegalArgument");
            assertThat(records(0)).isEqualTo(stored);
        }

        @Test
        void appendsOfOneThreadKeepTheirOrderAndTheirDataKeys() {
            List<CompletableFuture<List<StoredRecord>>> inFlight = IntStream.range(0, 300)
                    .mapToObj(i -> send(i / 2 - 10, entry(0, "record " + i)))
                    .toList();

            assertThat(flatten(joinAll(inFlight))).isEqualTo(records(0));
        }

        @Test
        void measuresDivideAShardWithoutGapOrRepeat() {
            List<StoredRecord> stored = appendOverHours(40);
            List<StoredRecord> rest = stored;
            Extent extent = new Extent(0, 0, 0, 0, Extent.Bound.BYTES);
            while (extent.bound() == Extent.Bound.BYTES) {
                extent = logs().measure(log, 0, extent.end(), Long.MAX_VALUE, 50);

                assertThat(extent.bytes()).isPositive();
                assertThat(extent.firstMillis()).isEqualTo(rest.get(0).arrivalMillis());
                rest = rest.subList((int) extent.records(), rest.size());
                assertThat(readFrom(0, extent.end()).records()).isEqualTo(rest);
            }
            assertThat(rest).isEmpty();
            assertThat(logs().measure(log, 0, extent.end(), Long.MAX_VALUE, 50).bytes())
                    .isZero();
        }

        @Test
        void readingOnceGivesTheSameRecords() {
            Random random = new Random(1);
            for (int size : new int[] {5, 20_000, 100, 300_001, 16_500}) {
                byte[] data = new byte[size];
                random.nextBytes(data);
                append(entry(0, "other"), new Entry(1, new byte[0], data));
            }
            List<ByteBuffer> expected = new ArrayList<>();
            List<ByteBuffer> seen = new ArrayList<>();
            Function<List<ByteBuffer>, RecordSink> into = list -> (position, millis, dataKey, key, data) ->
                    list.add(ByteBuffer.allocate(data.remaining()).put(data).flip());

            ReadResult result = logs().readOnce(log, 1, 0, into.apply(seen));

            assertThat(result).isEqualTo(logs().read(log, 1, 0, 0, into.apply(expected)));
            assertThat(seen).hasSize(5).isEqualTo(expected);
        }

        @Test
        void aMeasureStopsAtATime() {
            List<StoredRecord> stored = appendOverHours(40);

            Extent extent = logs().measure(log, 0, 0, stored.get(14).arrivalMillis(), Long.MAX_VALUE);

            assertThat(extent.bound()).isEqualTo(Extent.Bound.TIME);
            assertThat(extent.records()).isEqualTo(14);
            assertThat(readFrom(0, extent.end()).records()).isEqualTo(stored.subList(14, 40));
        }

        @Test
        void arrivalTimesAreServiceTime() {
            store.clock().advance(Duration.ofDays(3));

            assertThat(appendTo(0).arrivalMillis()).isEqualTo(store.clock().millis());
        }

        @Test
        void arrivalTimesNeverFallThoughTheClockDoes() {
            appendTo(0);
            realClock.rewind(Duration.ofMinutes(1));
            appendTo(0);

            assertThat(records(0)).hasSize(2);
            assertRising(records(0));
        }

        @Test
        void closingFinishesTheAppendsAlreadyAccepted() {
            List<CompletableFuture<List<StoredRecord>>> inFlight = IntStream.range(0, 100)
                    .mapToObj(i -> send(NO_DATA_KEY, entry(0, "record " + i)))
                    .toList();

            reopen();

            assertThat(records(0)).isEqualTo(flatten(joinAll(inFlight)));
        }

        @Test
        void aTailReaderSeesEachRecordOfConcurrentWritersOnceAndInOrder() {
            List<CompletableFuture<List<StoredRecord>>> tailReader = inParallel(1, unused -> followUntilSealed(0));

            List<List<StoredRecord>> byWriter = joinAll(inParallel(
                    6,
                    writer -> IntStream.range(0, 30)
                            .mapToObj(i -> append(entry(0, (writer + "/" + i).repeat(i * 200)), entry(1, "other"))
                                    .get(0))
                            .toList()));
            logs().seal(log, Set.of(0));

            byWriter.forEach(LogsFixture::assertRising);
            assertThat(tailReader.get(0).join()).isEqualTo(byPosition(flatten(byWriter)));
        }
    }

    @Nested
    class Reading {
        @Test
        void aDeclinedRecordStartsTheNextRead() {
            List<StoredRecord> stored = append(entry(0, "a"), entry(0, "b"), entry(0, "c"));

            Page none = Page.read(logs(), log, 0, 0, 0, 0);
            Page one = Page.read(logs(), log, 0, none.next(), 0, 1);
            Page rest = readFrom(0, one.next());

            assertThat(List.of(none.stop(), one.stop(), rest.stop())).containsExactly(MORE, MORE, CAUGHT_UP);
            assertThat(one.records()).isEqualTo(stored.subList(0, 1));
            assertThat(rest.records()).isEqualTo(stored.subList(1, 3));
        }

        @Test
        void aReadStartsAtAnyPosition() {
            List<StoredRecord> stored = appendOverHours(200);

            for (int i = 0; i < stored.size(); i += 7) {
                long position = stored.get(i).position();
                assertThat(readFrom(0, position).records()).isEqualTo(stored.subList(i, stored.size()));
                assertThat(readFrom(0, position + 1).records()).isEqualTo(stored.subList(i + 1, stored.size()));
            }
        }

        @Test
        void aReaderWhoCaughtUpGoesOnAfterAReopening() {
            appendTo(0);
            long next = readFrom(0, 0).next();
            reopen();

            StoredRecord later = appendTo(0);

            assertThat(readFrom(0, next).records()).containsExactly(later);
        }

        @Test
        void aTimeDividesTheRecordsBeforeItFromThoseAtOrAfterIt() {
            List<StoredRecord> stored = appendOverHours(12);

            for (StoredRecord record : stored) {
                for (long millis = record.arrivalMillis() - 1; millis <= record.arrivalMillis() + 1; millis++) {
                    List<StoredRecord> expected = notBefore(millis, stored);
                    assertThat(Page.readToEnd(logs(), log, 0, 0, millis).records())
                            .isEqualTo(expected);
                    assertThat(readFrom(0, logs().positionAt(log, 0, millis)).records())
                            .isEqualTo(expected);
                }
            }
        }

        @Test
        void theEndsOfSeveralShardsDivideEachOfThem() {
            append(entry(0, "earlier"), entry(1, "earlier"));
            logs().seal(log, Set.of(1));
            Map<Integer, Long> ends = logs().ends(log, List.of(0, 1, 2));
            List<StoredRecord> later = append(entry(0, "later"), entry(2, "later"));

            assertThat(Stream.of(0, 1, 2).flatMap(shard -> readFrom(shard, ends.get(shard)).records().stream()))
                    .isEqualTo(later);
        }

        @Test
        void theEndDividesAcknowledgedRecordsFromLaterOnes() {
            long endWhenEmpty = logs().end(log, 0);
            StoredRecord earlier = appendTo(0);
            long end = logs().end(log, 0);
            reopen();
            long endAfterReopening = logs().end(log, 0);
            StoredRecord later = appendTo(0);

            assertThat(readFrom(0, endWhenEmpty).records()).containsExactly(earlier, later);
            assertThat(readFrom(0, end).records()).containsExactly(later);
            assertThat(readFrom(0, endAfterReopening).records()).containsExactly(later);
        }
    }

    @Nested
    class Waiting {
        @Test
        void aWaitEndsIfTheRecordIsAlreadyThere() {
            long position = appendTo(0).position();

            await().until(logs().awaitRecords(log, 0, position)::isDone);
        }

        @Test
        void aWaitEndsWhenARecordArrivesThoughAnotherWasCancelled() {
            CompletableFuture<Void> cancelled = pendingWait(0);
            CompletableFuture<Void> wait = pendingWait(0);
            cancelled.cancel(false);

            appendTo(0);

            await().until(wait::isDone);
            assertThat(wait).isCompleted();
        }

        @Test
        void aWaitEndsWhenTheShardIsSealedOrWasAlready() {
            CompletableFuture<Void> before = pendingWait(0);

            logs().seal(log, Set.of(0));

            CompletableFuture<Void> after = logs().awaitRecords(log, 0, logs().end(log, 0));
            await().until(() -> before.isDone() && after.isDone());
            assertThat(List.of(before, after)).noneMatch(CompletableFuture::isCompletedExceptionally);
        }

        @Test
        void waitingAndReadingOnByTurnsGivesEachRecordOnce() {
            List<Long> written = new ArrayList<>();
            List<Long> seen = new ArrayList<>();
            long next = 0;
            for (int round = 0; round < 30; round++) {
                written.add(appendTo(0).position());
                while (seen.size() < written.size()) {
                    logs().awaitRecords(log, 0, next).join();
                    next = logs().readOn(log, 0, next, 0, (position, millis, dataKey, key, data) -> seen.add(position))
                            .next();
                }
            }

            assertThat(seen).isEqualTo(written);
        }

        @Test
        void readingThenWaitingDoesNotSpinAfterAReopening() {
            append(entry(0, "a"), entry(1, "b"));
            reopen();

            assertThat(pendingWait(0).cancel(false)).isTrue();
        }

        /** Reads and waits until a wait stays open. The contract lets a few end early. */
        private CompletableFuture<Void> pendingWait(int shard) {
            for (int attempt = 0; attempt < 10; attempt++) {
                CompletableFuture<Void> wait =
                        logs().awaitRecords(log, shard, readFrom(shard, 0).next());
                // A round trip through the store gives a wait that would end at once the time to do so.
                appendTo(SHARDS - 1);
                if (!wait.isDone()) {
                    return wait;
                }
            }
            throw new AssertionError("Every wait ended although the shard had no new record");
        }
    }

    @Nested
    class Sealing {
        @Test
        void aSealedShardKeepsItsRecordsAndTakesNoMoreForGood() {
            StoredRecord before = appendTo(0);
            logs().seal(log, Set.of(0, 1));
            logs().seal(log, Set.of(0));

            List<StoredRecord> mixed = append(entry(0, "refused"), entry(2, "taken"), entry(1, "refused"));
            reopen();

            assertThat(List.of(mixed.get(0), mixed.get(2), appendTo(0)))
                    .allMatch(record -> record.position() == Receipt.SEALED);
            assertThat(records(0)).containsExactly(before);
            assertThat(records(2)).containsExactly(mixed.get(1));
            assertThat(IntStream.range(0, SHARDS)
                            .mapToObj(shard -> readFrom(shard, 0).stop()))
                    .containsExactly(SEALED, SEALED, CAUGHT_UP);
        }

        @Test
        void aReaderHearsOfTheSealOnlyAfterTheLastRecord() {
            append(entry(0, "a"), entry(0, "b"));
            logs().seal(log, Set.of(0));

            assertThat(Page.read(logs(), log, 0, 0, 0, 1).stop()).isEqualTo(MORE);
        }

        @Test
        void nothingIsAcknowledgedPastWhatIsThereWhenSealingReturns() {
            List<CompletableFuture<List<StoredRecord>>> writers = inParallel(
                    4,
                    unused -> Stream.generate(() -> appendTo(0))
                            .takeWhile(record -> record.position() != Receipt.SEALED)
                            .toList());
            await().until(() -> records(0).size() >= 20);

            logs().seal(log, Set.of(0));
            List<StoredRecord> atSeal = records(0);

            assertThat(byPosition(flatten(joinAll(writers)))).isEqualTo(atSeal);
        }
    }

    @Nested
    class Trimming {
        @Test
        void recordsAtOrAfterTheTimeAlwaysStay() {
            List<StoredRecord> stored = appendOverHours(12);

            for (StoredRecord record : stored) {
                logs().trim(log, record.arrivalMillis());
                assertThat(records(0))
                        .containsAll(notBefore(record.arrivalMillis(), stored))
                        .isSubsetOf(stored);
            }
            reopen();
            assertThat(records(0)).endsWith(stored.get(stored.size() - 1));
        }

        @Test
        void positionsAndSealsOutliveTheRecords() {
            appendTo(0);
            realClock.advance(Duration.ofMinutes(1));
            StoredRecord trimmed = appendTo(0);
            logs().seal(log, Set.of(1));
            logs().trim(log, trimmed.arrivalMillis() + 1);
            reopen();

            assertThat(logs().end(log, 0)).isGreaterThan(trimmed.position());
            assertRising(List.of(trimmed, appendTo(0)));
            assertThat(readFrom(1, 0).stop()).isEqualTo(SEALED);
        }
    }

    @Nested
    class CreatingAndDeleting {
        @Test
        void creatingAgainKeepsTheRecordsAndAddsShards() {
            StoredRecord before = appendTo(0);

            logs().create(log, SHARDS + 1);
            logs().create(log, 1);

            assertThat(append(entry(SHARDS, "new"))).isEqualTo(records(SHARDS));
            assertThat(records(0)).containsExactly(before);
        }

        @Test
        void deletingALogIsForGoodAndLeavesOthersAlone() {
            LogId other = LogId.random();
            logs().create(other, 1);
            logs().append(other, NO_DATA_KEY, List.of(entry(0, "other"))).join();
            StoredRecord kept = appendTo(0);

            logs().delete(other);
            assertAbsent(other);
            logs().delete(other);
            reopen();

            assertAbsent(other);
            assertThat(records(0)).containsExactly(kept);
        }

        @Test
        void aLogThatWasNeverCreatedIsAbsent() {
            assertAbsent(LogId.random());
        }

        @Test
        void deletingALogStopsItsTailReaders() {
            appendTo(0);
            List<CompletableFuture<List<StoredRecord>>> tailReader = inParallel(1, unused -> followUntilSealed(0));
            appendTo(0);

            logs().delete(log);

            assertThatThrownBy(tailReader.get(0)::join).hasCauseInstanceOf(NoSuchLogException.class);
        }

        private void assertAbsent(LogId absent) {
            List<Runnable> calls = List.of(
                    () -> Page.readToEnd(logs(), absent, 0, 0, 0),
                    () -> logs().positionAt(absent, 0, 0),
                    () -> logs().end(absent, 0),
                    () -> logs().seal(absent, Set.of(0)),
                    () -> logs().trim(absent, 0));
            List<CompletableFuture<?>> futures = List.of(
                    logs().append(absent, NO_DATA_KEY, List.of(entry(0, "a"))), logs().awaitRecords(absent, 0, 0));
            calls.forEach(call -> assertThatThrownBy(call::run).isInstanceOf(NoSuchLogException.class));
            futures.forEach(future -> assertThatThrownBy(future::join).hasCauseInstanceOf(NoSuchLogException.class));
        }
    }
}
