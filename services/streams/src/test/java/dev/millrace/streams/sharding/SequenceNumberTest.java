package dev.millrace.streams.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class SequenceNumberTest {
    @Test
    void aNumberFromAwsIsUnderstood() {
        SequenceNumber number = SequenceNumber.parse("49571726824249381959181500328440537403186558546802114690")
                .orElseThrow();

        assertThat(List.of(number.shard(), number.epoch(), number.arrivalSecond()))
                .isEqualTo(List.of(8, 1_490_615_873L, 1_493_798_310L));
    }

    @Property(seed = "1")
    void everyNumberHas56DigitsAndIsReadBack(
            @ForAll @LongRange(max = (1L << 35) - 1) long epoch,
            @ForAll @IntRange int shard,
            @ForAll @LongRange long position,
            @ForAll boolean between,
            @ForAll @LongRange(max = (1L << 36) - 1) long second) {
        SequenceNumber number = new SequenceNumber(epoch, shard, position, between, second);

        assertThat(number.toString()).matches("[1-9]\\d{55}");
        assertThat(SequenceNumber.parse(number.toString())).contains(number);
    }

    @Property(seed = "2")
    void aContinuationLiesBetweenItsNeighboursWheneverItIsMade(
            @ForAll @LongRange(max = Long.MAX_VALUE - 1) long position,
            @ForAll @LongRange(max = (1L << 36) - 1) long second) {
        assertThat(Stream.of(
                                new SequenceNumber(1, 0, position, false, 1000),
                                new SequenceNumber(1, 0, position, true, second),
                                new SequenceNumber(1, 0, position + 1, false, 1000))
                        .map(number -> new BigInteger(number.toString())))
                .isSorted()
                .doesNotHaveDuplicates();
    }

    @Property(seed = "3")
    void countingUpGivesTheSameDigitsAsConverting(
            @ForAll @LongRange(max = 1L << 60) long first, @ForAll @IntRange int index) {
        StreamShard shard = new StreamShard(index, KeyRange.even(1).get(0), 1_700_000_000, List.of(), 0, null);
        SequenceNumberFormatter numbers = new SequenceNumberFormatter(shard);
        for (int step = 0; step < 40; step++) {
            long position = first + step + step / 17;
            long millis = 90L * step;
            assertThat(numbers.ascii(position, millis))
                    .isEqualTo(shard.numberAt(position, millis).ascii());
        }
    }
}
