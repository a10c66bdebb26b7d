package dev.millrace.store.segments;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.base.disk.Call;
import dev.millrace.store.LogId;
import dev.millrace.store.ReadResult;
import dev.millrace.store.StoredRecord;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A log as the first format stores it, after a crash. Every later release must read these same bytes. */
class FirstFormatTest {
    private static final LogId LOG = Rig.log(1);

    // The zeros that pad a data file to a sector are left out.
    private static final Map<String, String> FILES = Map.of(
            "0000000001-001893456000000.data",
            "4d524301c38ffd010000000000000200000001b8dac5b400000000020000000000000014000000010000000100000014"
                    + "00000001d94f69c9000000000003000000036b65796f6e65a02b97ad000000000003000000036b657974776f",
            "0000000001-001893456000000.index",
            "4d524901387a7d70000001b8dac5b40000000002000000000000004c0000000164afbddf00000035000001b8dac5b400"
                    + "000000010000006000000001658742f100000049000001b8dac5b400000000340000001400000001000001b8dac5b400"
                    + "000000480000001400000001000001b8dac5b400",
            "0000000002-001893463200000.data",
            "4d524301bbc414ab0000000000000200000001b8db339100000000010000000000000016000000015ad0627600000000"
                    + "0003000000056b65797468726565",
            "sealed",
            "4d525301b34623a602");

    @Test
    void isReadWhole() throws IOException {
        try (Rig rig = new Rig(0, SegmentSettings.defaults())) {
            Path directory = Rig.ROOT.resolve(LOG.toString());
            rig.disk.createDirectory(directory);
            for (Map.Entry<String, String> file : FILES.entrySet()) {
                byte[] bytes = HexFormat.of().parseHex(file.getValue());
                int length = file.getKey().endsWith(".data") ? CommitHeader.SECTOR_BYTES : bytes.length;
                rig.disk.replace(directory.resolve(file.getKey()), ByteBuffer.wrap(Arrays.copyOf(bytes, length)));
            }
            int filesWritten = rig.disk.count(Call.RENAME);
            long start = rig.clock.millis();

            assertThat(List.of(rig.records(LOG, 0), rig.records(LOG, 1)))
                    .flatMap(records -> records)
                    .map(StoredRecord::data, StoredRecord::position, StoredRecord::arrivalMillis)
                    .containsExactly(
                            tuple("one", (1L << 30) + 52, start),
                            tuple("three", (2L << 30) + 40, start + 7_200_000),
                            tuple("two", (1L << 30) + 72, start));
            assertThat(rig.readFrom(LOG, 1, 0).stop()).isEqualTo(ReadResult.Stop.SEALED);
            assertThat(rig.disk.count(Call.RENAME)).as("no index was rebuilt").isEqualTo(filesWritten);
        }
    }
}
