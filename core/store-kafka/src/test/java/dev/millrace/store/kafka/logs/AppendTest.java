package dev.millrace.store.kafka.logs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.store.Entry;
import dev.millrace.store.LogId;
import dev.millrace.store.Logs;
import dev.millrace.store.Receipt;
import java.util.List;
import org.junit.jupiter.api.Test;

class AppendTest {
    @Test
    void aNodeThatSleptUntilTheShardWasTrimmedAwayAcknowledgesNothingInIt() {
        Layout seen = Layout.empty(LogId.random()).grownTo(1, shard -> false);
        Append append = new Append(List.of(new Entry(0, new byte[0], new byte[1])), Logs.NO_DATA_KEY);
        append.send(seen, (partition, chunk, offset) -> offset.complete(7L)).join();

        Receipt receipt = append.receipt(seen.forgetting(slot -> true), 0);

        assertThat(receipt.positions()).containsExactly(Receipt.SEALED);
    }
}
