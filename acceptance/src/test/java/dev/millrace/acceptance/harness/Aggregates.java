package dev.millrace.acceptance.harness;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import software.amazon.awssdk.checksums.DefaultChecksumAlgorithm;
import software.amazon.awssdk.checksums.SdkChecksum;

/** Packs user records as the KPL does, from the description of its format. */
public final class Aggregates {
    private Aggregates() {}

    /** Record number N has the partition key "user-N". */
    public static byte[] of(byte[]... records) {
        return of(
                IntStream.range(0, records.length)
                        .mapToObj(index -> "user-" + index)
                        .toList(),
                records);
    }

    /** The records take the partition keys in turn. */
    public static byte[] of(List<String> keys, byte[]... records) {
        UnknownFieldSet.Builder message = UnknownFieldSet.newBuilder();
        keys.forEach(key -> message.mergeLengthDelimitedField(1, ByteString.copyFromUtf8(key)));
        for (int index = 0; index < records.length; index++) {
            UnknownFieldSet record = UnknownFieldSet.newBuilder()
                    .mergeVarintField(1, index % keys.size())
                    .mergeLengthDelimitedField(3, ByteString.copyFrom(records[index]))
                    .build();
            message.mergeLengthDelimitedField(3, record.toByteString());
        }
        byte[] body = message.build().toByteArray();
        SdkChecksum md5 = SdkChecksum.forAlgorithm(DefaultChecksumAlgorithm.MD5);
        md5.update(body);
        return ByteBuffer.allocate(4 + body.length + 16)
                .putInt(0xf3899ac2)
                .put(body)
                .put(md5.getChecksumBytes())
                .array();
    }
}
