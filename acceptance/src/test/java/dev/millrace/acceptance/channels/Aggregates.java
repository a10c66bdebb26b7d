package dev.millrace.acceptance.channels;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import java.nio.ByteBuffer;
import software.amazon.awssdk.checksums.DefaultChecksumAlgorithm;
import software.amazon.awssdk.checksums.SdkChecksum;

/** Packs user records as the KPL does, from the description of its format. */
final class Aggregates {
    private Aggregates() {}

    /** Record number N has the partition key "user-N". */
    static byte[] of(byte[]... records) {
        UnknownFieldSet.Builder message = UnknownFieldSet.newBuilder();
        for (int index = 0; index < records.length; index++) {
            UnknownFieldSet record = UnknownFieldSet.newBuilder()
                    .mergeVarintField(1, index)
                    .mergeLengthDelimitedField(3, ByteString.copyFrom(records[index]))
                    .build();
            message.mergeLengthDelimitedField(1, ByteString.copyFromUtf8("user-" + index))
                    .mergeLengthDelimitedField(3, record.toByteString());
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
