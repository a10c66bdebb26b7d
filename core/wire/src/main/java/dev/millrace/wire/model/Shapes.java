package dev.millrace.wire.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.wire.codec.Encoding;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.function.Supplier;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** Turns the AWS SDK's structures into the JSON that they are on the wire, and back. That is how they are stored. */
public final class Shapes {
    private Shapes() {}

    public static String toJson(SdkPojo structure) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Encoding.JSON.encode(bytes, ShapeWriter.members(structure));
        return bytes.toString(UTF_8);
    }

    /** Members that the structure does not have are left out, so JSON of one shape can be read as a similar one. */
    public static <T, B extends SdkPojo & SdkBuilder<?, T>> T fromJson(String json, Supplier<B> builder) {
        return fromJson(json, builder, Constraints.NONE);
    }

    /** As {@link #fromJson(String, Supplier)}, and throws AWS's error if a constraint is broken. */
    public static <T, B extends SdkPojo & SdkBuilder<?, T>> T fromJson(
            String json, Supplier<B> builder, Constraints constraints) {
        return Encoding.JSON.decode(
                Unpooled.wrappedBuffer(json.getBytes(UTF_8)), ShapeReader.decoder(builder, constraints));
    }

    /** Returns the names of the members that are set. */
    public static List<String> membersSet(SdkPojo structure) {
        return structure.sdkFields().stream()
                .filter(field -> ShapeWriter.isSet(field.getValueOrDefault(structure)))
                .map(SdkField::locationName)
                .toList();
    }
}
