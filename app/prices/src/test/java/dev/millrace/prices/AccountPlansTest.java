package dev.millrace.prices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.millrace.base.metrics.Volume;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The reference has its own arithmetic and prices, and tries every combination. */
class AccountPlansTest {
    private static final double GB_A_MONTH = 2_592_000 / 1e9;
    private static final double MIB = 1 << 20;

    /** {@code written} and {@code read} count towards Advantage's minimum. */
    private record Way(double dollars, double written, double read) {}

    @Test
    void theCheapestIsThatOfEveryCombinationTried() {
        Set<String> winners = new HashSet<>();
        for (int seed = 0; seed < 400; seed++) {
            Random random = new Random(seed);
            List<StreamLoad> streams = Stream.generate(() -> randomStream(random))
                    .limit(1 + seed % 5)
                    .toList();
            double least = Math.min(bruteForce(streams, false), bruteForce(streams, true));

            AccountPlans account = plansOf(streams);

            assertThat(dollarsOf(account.comparison())).as("seed %d", seed).isCloseTo(least, within(0.006));
            if (streams.size() == 1) {
                StreamLoad stream = streams.get(0);
                assertThat(dollarsOf(Comparison.of(stream, FirehoseLoad.inPlaceOf(stream), Rates.BUILT_IN)))
                        .as("seed %d", seed)
                        .isCloseTo(least, within(0.001));
            }
            winners.addAll(account.choices());
        }
        assertThat(winners)
                .contains(
                        "Provisioned",
                        "On-demand Standard",
                        "On-demand Advantage",
                        "Firehose",
                        "Provisioned + Firehose");
    }

    @Test
    void aLargeAccountFillsTheMinimumAndProvisionsTheRest() {
        StreamLoad busy = new StreamLoad(volume(50_000, 1000), 0, 0, 0, 0, 1, 24, true, false, true);
        StreamLoad idle = new StreamLoad(volume(1, 1000), 1000, 0, 0, 0, 1, 24, false, false, true);
        StreamLoad read = new StreamLoad(volume(1000, 1000), 2e6, 0, 0, 0, 1, 24, false, false, true);
        List<StreamLoad> streams = new ArrayList<>(List.of(busy, idle));
        streams.addAll(Collections.nCopies(500, read));

        AccountPlans account = plansOf(streams);

        // Even with its reads paid for by the minimum, a stream's writes cost more than its shard.
        assertThat(account.comparison().cheapest()).isEqualTo(AccountPlans.MIXED);
        assertThat(account.choices().subList(0, 2)).containsOnly("On-demand Advantage");
        assertThat(account.choices().subList(2, 502)).containsOnly("Provisioned");
    }

    private static AccountPlans plansOf(List<StreamLoad> streams) {
        return AccountPlans.of(
                streams.stream()
                        .map(stream -> StreamPrices.plansOf(stream, FirehoseLoad.inPlaceOf(stream), Rates.BUILT_IN))
                        .toList(),
                Rates.BUILT_IN);
    }

    private static double dollarsOf(Comparison comparison) {
        return comparison.plans().stream()
                .filter(bill -> bill.plan().equals(comparison.cheapest()))
                .findAny()
                .orElseThrow()
                .dollars();
    }

    private static StreamLoad randomStream(Random random) {
        int size = List.of(100, 1000, 2000, 5000, 24_000, 2_000_000).get(random.nextInt(6));
        Volume written = volume(Math.pow(10, 3 + 4.6 * random.nextDouble()) / size, size);
        int polling = random.nextInt(4);
        int fanOut = random.nextInt(4) == 0 ? 1 + random.nextInt(25) : 0;
        return new StreamLoad(
                written,
                polling * written.bytes(),
                0,
                fanOut * written.bytes(),
                fanOut,
                1,
                random.nextInt(4) == 0 ? 72 : 24,
                random.nextBoolean(),
                random.nextInt(3) == 0,
                polling + fanOut > 0);
    }

    private static Volume volume(double records, int size) {
        return new Volume.Counter(1000).add(size).total().times(records);
    }

    private static double bruteForce(List<StreamLoad> streams, boolean advantage) {
        Stream<Way> sums = Stream.of(new Way(0, 0, 0));
        for (StreamLoad stream : streams) {
            List<Way> ways = waysOf(stream, advantage);
            sums = sums.flatMap(sum -> ways.stream()
                    .map(way -> new Way(
                            sum.dollars() + way.dollars(), sum.written() + way.written(), sum.read() + way.read())));
        }
        double minimum = advantage ? 25 * MIB : 0;
        return sums.mapToDouble(sum -> sum.dollars()
                        + GB_A_MONTH * 0.032 * Math.max(0, minimum - sum.written())
                        + GB_A_MONTH * 0.016 * Math.max(0, minimum - sum.read()))
                .min()
                .orElse(Double.POSITIVE_INFINITY);
    }

    private static List<Way> waysOf(StreamLoad stream, boolean advantage) {
        Volume written = stream.written();
        double gigabytes = GB_A_MONTH * written.bytes();
        double hoseToS3 = GB_A_MONTH * written.firehoseBytes() * 0.029;
        double hoseToTable = gigabytes * 0.045;
        boolean fitsFirehose = written.bytes() / written.records() <= 1_024_000;
        boolean extended = stream.retentionHours() > 24;
        List<Way> ways = new ArrayList<>();
        if (fitsFirehose && !extended && !stream.needsStream() && !(stream.toS3() && stream.toTable())) {
            ways.add(new Way(stream.toTable() ? hoseToTable : hoseToS3, 0, 0));
        }
        // Each of these is the number of Firehose streams that make the delivery.
        for (int s3 = 0; s3 <= (stream.toS3() && fitsFirehose ? 1 : 0); s3++) {
            for (int table = 0; table <= (stream.toTable() && fitsFirehose ? 1 : 0); table++) {
                double hoses = s3 * hoseToS3 + table * hoseToTable;
                double polled = stream.polledBytes() + (s3 + table) * written.bytes();
                double channels =
                        (stream.toS3() && s3 == 0 ? 0.0275 : 0) + (stream.toTable() && table == 0 ? 0.035 : 0);
                if (channels == 0 && stream.fanOutConsumers() <= 20) {
                    int shards = 1;
                    while (shards * 1000 < written.records()
                            || shards * MIB < written.bytes()
                            || shards * 2 * MIB < polled) {
                        shards++;
                    }
                    double perShard = 720 * (0.015 * (1 + stream.fanOutConsumers()) + (extended ? 0.02 : 0));
                    ways.add(new Way(
                            hoses
                                    + shards * perShard
                                    + written.putUnits() * 2.592 * 0.014
                                    + GB_A_MONTH * stream.pushedBytes() * 0.013,
                            0,
                            0));
                }
                double read = polled + stream.pushedBytes();
                double traffic = GB_A_MONTH * (written.onDemandBytes() * 0.08 + read * 0.04) + gigabytes * channels;
                double kept = extended ? gigabytes * 2 / 30 : 0;
                if (advantage) {
                    ways.add(new Way(hoses + 0.4 * traffic + kept * 0.023, written.onDemandBytes(), read));
                } else if (stream.fanOutConsumers() <= 20) {
                    ways.add(new Way(hoses + 720 * 0.04 + traffic + kept * 0.10, 0, 0));
                }
            }
        }
        return ways;
    }
}
