package dev.millrace.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Decoder;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeWriter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;

/** A request body. As an input, its first byte picks the encoding, and its second the operation. */
public record Body(Encoding encoding, int operation, ByteBuf bytes) {
    private static final int HEAD_BYTES = 2;
    private static final List<Encoding> ENCODINGS = List.of(Encoding.JSON, Encoding.CBOR, Encoding.RPC_V2_CBOR);

    public static Body of(byte[] input) {
        ByteBuf bytes = Unpooled.wrappedBuffer(Arrays.copyOf(input, Math.max(HEAD_BYTES, input.length)));
        return new Body(ENCODINGS.get(bytes.readUnsignedByte() % ENCODINGS.size()), bytes.readUnsignedByte(), bytes);
    }

    /** Returns the inputs that carry the requests in each encoding. A request's index is its operation. */
    public static List<byte[]> seeds(List<? extends SdkPojo> requests) {
        List<byte[]> seeds = new ArrayList<>();
        for (int operation = 0; operation < requests.size(); operation++) {
            for (Encoding encoding : ENCODINGS) {
                ByteArrayOutputStream seed = new ByteArrayOutputStream();
                seed.write(ENCODINGS.indexOf(encoding));
                seed.write(operation);
                encoding.encode(seed, ShapeWriter.members(requests.get(operation)));
                seeds.add(seed.toByteArray());
            }
        }
        return seeds;
    }

    /** {@code service} is the package of the table, below {@code dev/millrace}. */
    public static Constraints constraintsOf(String service) {
        return Constraints.load(Body.class, "/dev/millrace/" + service + "/constraints.tsv");
    }

    /** Returns nothing if the body is refused as the caller's mistake. */
    public <T> Optional<T> decode(Decoder<T> decoder) {
        try {
            return Optional.of(encoding.decode(bytes, decoder));
        } catch (AwsException e) {
            assertThat(e.type()).isIn("SerializationException", "ValidationException");
            return Optional.empty();
        }
    }
}
