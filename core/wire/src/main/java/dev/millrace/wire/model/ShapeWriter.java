package dev.millrace.wire.model;

import dev.millrace.wire.codec.Members;
import dev.millrace.wire.codec.Output;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.util.SdkAutoConstructList;
import software.amazon.awssdk.core.util.SdkAutoConstructMap;

/** Writes any of the AWS SDK's structures. Members that were never set are left out. */
public final class ShapeWriter {
    private ShapeWriter() {}

    public static Members members(SdkPojo structure) {
        return out -> {
            for (SdkField<?> field : structure.sdkFields()) {
                Object value = field.getValueOrDefault(structure);
                if (isSet(value)) {
                    write(out.name(field.locationName()), value);
                }
            }
        };
    }

    public static void write(Output out, Object value) throws IOException {
        if (value instanceof String text) {
            out.writeString(text);
        } else if (value instanceof Double number) {
            out.writeDouble(number);
        } else if (value instanceof Number number) {
            out.writeLong(number.longValue());
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else if (value instanceof Instant time) {
            out.writeTimestamp(time.toEpochMilli());
        } else if (value instanceof SdkBytes blob) {
            out.writeBlob(ByteBuffer.wrap(blob.asByteArrayUnsafe()));
        } else if (value instanceof List<?> list) {
            out.beginList();
            for (Object element : list) {
                write(out, element);
            }
            out.endList();
        } else if (value instanceof Map<?, ?> map) {
            out.beginStructure();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                write(out.name(entry.getKey().toString()), entry.getValue());
            }
            out.endStructure();
        } else {
            out.beginStructure();
            members((SdkPojo) value).writeTo(out);
            out.endStructure();
        }
    }

    static boolean isSet(@Nullable Object value) {
        return value != null && !(value instanceof SdkAutoConstructList) && !(value instanceof SdkAutoConstructMap);
    }
}
