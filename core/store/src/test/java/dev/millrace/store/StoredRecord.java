package dev.millrace.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.stream.IntStream;

/** A record as a reader gets it. Each character of the key and the data stands for one byte. */
public record StoredRecord(long position, long arrivalMillis, int dataKey, String key, String data) {
    public static Entry entry(int shard, String data) {
        return entry(shard, "key", data);
    }

    public static Entry entry(int shard, String key, String data) {
        return new Entry(shard, key.getBytes(ISO_8859_1), data.getBytes(ISO_8859_1));
    }

    /** Returns what a receipt promises that readers will get, entry by entry. */
    public static List<StoredRecord> promisedBy(Receipt receipt, int dataKey, List<Entry> entries) {
        return IntStream.range(0, entries.size())
                .mapToObj(i -> new StoredRecord(
                        receipt.positions()[i],
                        receipt.arrivalMillis(),
                        dataKey,
                        new String(entries.get(i).key(), ISO_8859_1),
                        new String(entries.get(i).data(), ISO_8859_1)))
                .toList();
    }

    @Override
    public String toString() {
        return "%.20s (%d bytes) at position %d, time %d".formatted(data, data.length(), position, arrivalMillis);
    }
}
