package dev.millrace.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.millrace.streams.aggregation.Aggregate;
import dev.millrace.streams.sharding.KeyRange;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * The input is the protocol buffer of a KPL aggregate, and gets the right digest. Its user records are those that a
 * plain reading of the fields finds, and two shards divide them without loss or overlap.
 */
final class AggregateTarget implements Target {
    private record UserRecord(int number, ByteBuffer key, ByteBuffer data) {}

    private interface Value<T> {
        T read(CodedInputStream in) throws IOException;
    }

    @Override
    public boolean accepts(byte[] input) throws Exception {
        Aggregate aggregate = Aggregate.parse(ByteBuffer.allocate(input.length + 20)
                .putInt(0xf3899ac2)
                .put(input)
                .put(MessageDigest.getInstance("MD5").digest(input))
                .flip());
        if (aggregate == null) {
            return false;
        }
        List<UserRecord> records = new ArrayList<>();
        aggregate.forEach((number, key, data) -> records.add(new UserRecord(number, key, data)));
        assertThat(records).isNotEmpty().isEqualTo(recordsIn(ByteString.copyFrom(input)));

        List<UserRecord> divided = new ArrayList<>();
        for (KeyRange range : KeyRange.even(2)) {
            aggregate.forEachIn(range, (number, key, data) -> divided.add(new UserRecord(number, key, data)));
        }
        assertThat(divided).isSubsetOf(records).doesNotHaveDuplicates();
        // A record whose explicit hash key is no hash key belongs to no shard.
        if (fieldsOf(ByteString.copyFrom(input), 2).isEmpty()) {
            assertThat(divided).hasSameSizeAs(records);
        }
        return true;
    }

    private static List<UserRecord> recordsIn(ByteString message) throws IOException {
        List<ByteString> keys = fieldsOf(message, 1);
        List<UserRecord> records = new ArrayList<>();
        for (ByteString record : fieldsOf(message, 3)) {
            long key = last(valuesOf(record, 1 << 3, CodedInputStream::readUInt64), 0L);
            ByteString data = last(fieldsOf(record, 3), ByteString.EMPTY);
            records.add(new UserRecord(
                    records.size(),
                    keys.get(Math.toIntExact(key)).asReadOnlyByteBuffer(),
                    data.asReadOnlyByteBuffer()));
        }
        return records;
    }

    private static List<ByteString> fieldsOf(ByteString message, int number) throws IOException {
        return valuesOf(message, number << 3 | 2, CodedInputStream::readBytes);
    }

    private static <T> List<T> valuesOf(ByteString message, int wantedTag, Value<T> value) throws IOException {
        List<T> values = new ArrayList<>();
        CodedInputStream in = message.newCodedInput();
        for (int tag; (tag = in.readTag()) != 0; ) {
            if (tag == wantedTag) {
                values.add(value.read(in));
            } else if (WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_VARINT) {
                // Protobuf reads some overlong numbers that it refuses to skip.
                in.readUInt64();
            } else {
                in.skipField(tag);
            }
        }
        return values;
    }

    private static <T> T last(List<T> values, T absent) {
        return values.isEmpty() ? absent : values.get(values.size() - 1);
    }

    @Override
    public List<byte[]> seeds() {
        return Stream.of(
                        "0a0161 1a05 0800 1a0178",
                        "0a0161 1a0b 10ffffffffffffffffffff",
                        "1a05 0801 1a0178 1a0b 0800 1000 1a00 22030a0174 0a0161 0a0162 120131")
                .map(hex -> HexFormat.of().parseHex(hex.replace(" ", "")))
                .toList();
    }

    @Override
    public String words() {
        return "\32\0 \53 \54 \377\377\377\377\17 \377\377\377\377\377\377\377\377\377\1";
    }
}
