package dev.millrace.wire.model;

import static java.util.Objects.requireNonNull;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Decoder;
import dev.millrace.wire.codec.Input;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.traits.ListTrait;
import software.amazon.awssdk.core.traits.MapTrait;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** Reads any request into the AWS SDK's class for it, checking the declared constraints on the way. */
public final class ShapeReader {
    private final Input in;
    private final Constraints constraints;
    private final Consumer<String> vetting;
    private final Violations violations;

    private ShapeReader(Input in, Constraints constraints, Consumer<String> vetting) {
        this.vetting = vetting;
        this.in = in;
        this.constraints = constraints;
        this.violations = constraints.newViolations();
    }

    public static <Q, B extends SdkPojo & SdkBuilder<?, Q>> Decoder<Q> decoder(
            Supplier<B> builders, Constraints constraints) {
        return decoder(builders, constraints, member -> {});
    }

    /** {@code vetting} may refuse each member that is given, known to the SDK or not, as {@code Structure.Member}. */
    public static <Q, B extends SdkPojo & SdkBuilder<?, Q>> Decoder<Q> decoder(
            Supplier<B> builders, Constraints constraints, Consumer<String> vetting) {
        return in -> {
            ShapeReader reader = new ShapeReader(in, constraints, vetting);
            B builder = builders.get();
            reader.fill(builder, "");
            reader.violations.throwIfAny();
            return builder.build();
        };
    }

    private void fill(SdkPojo builder, String pathPrefix) throws IOException {
        String structure =
                requireNonNull(builder.getClass().getEnclosingClass()).getSimpleName() + ".";
        Set<String> present = new HashSet<>();
        in.beginStructure();
        for (String name; (name = in.nextMember()) != null; ) {
            vetting.accept(structure + name);
            SdkField<?> field = builder.sdkFieldNameToField().get(name);
            if (field == null) {
                in.skip();
            } else if (!present.add(name)) {
                // Each repeat would be checked again, and some patterns are slow.
                throw AwsException.serialization("The member " + name + " is given twice.");
            } else {
                Object value = read(field, structure + name, pathPrefix + lowerCamel(name));
                field.set(builder, value);
            }
        }
        for (SdkField<?> field : builder.sdkFields()) {
            String name = field.locationName();
            if (!present.contains(name)) {
                constraints.ofAny(structure + name).check(null, () -> pathPrefix + lowerCamel(name), violations);
            }
        }
    }

    private Object read(SdkField<?> field, String member, String path) throws IOException {
        Object value = switch (ShapeType.of(field)) {
            case STRING -> in.readString();
            case INTEGER -> in.readInt();
            case LONG -> in.readLong();
            case DOUBLE -> in.readDouble();
            case BOOLEAN -> in.readBoolean();
            case TIMESTAMP -> in.readTimestamp();
            case BLOB -> in.readBlob();
            case LIST -> readList(field.getRequiredTrait(ListTrait.class).memberFieldInfo(), member, path);
            case MAP -> readMap(field.getRequiredTrait(MapTrait.class).valueFieldInfo(), member, path);
            case STRUCTURE -> readStructure(field.constructor().get(), path);
        };
        constraints.ofAny(member).check(value, () -> path, violations);
        return value instanceof byte[] blob ? SdkBytes.fromByteArrayUnsafe(blob) : value;
    }

    private Object readStructure(SdkPojo builder, String path) throws IOException {
        fill(builder, path + ".");
        return ((SdkBuilder<?, ?>) builder).build();
    }

    private List<Object> readList(SdkField<?> element, String member, String path) throws IOException {
        List<Object> list = new ArrayList<>();
        in.beginList();
        while (in.nextElement()) {
            list.add(read(element, member + "[]", path + "." + (list.size() + 1) + ".member"));
        }
        return list;
    }

    private Map<String, Object> readMap(SdkField<?> value, String member, String path) throws IOException {
        Map<String, Object> map = new LinkedHashMap<>();
        in.beginStructure();
        for (String key; (key = in.nextMember()) != null; ) {
            constraints.ofAny(member + "{key}").check(key, () -> path, violations);
            map.put(key, read(value, member + "{value}", path));
        }
        return map;
    }

    private static String lowerCamel(String name) {
        return Character.toLowerCase(name.charAt(0)) + name.substring(1);
    }
}
