package dev.millrace.glue.registry;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.squareup.wire.schema.EnumType;
import com.squareup.wire.schema.Field;
import com.squareup.wire.schema.MessageType;
import com.squareup.wire.schema.OneOf;
import com.squareup.wire.schema.ProtoType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Whether one Protobuf definition can read all that another writes. The rules for required fields and for RPC methods are
 * those of Glue's guide. Those for the types of fields are Protobuf's own.
 */
record ProtobufRules(ProtobufFile reader, ProtobufFile writer) {
    /** Maps each type to a representative of the types that share its wire encoding. Other types match only themselves. */
    private static final Map<String, String> ENCODINGS = Map.of(
            "int64", "int32",
            "uint32", "int32",
            "uint64", "int32",
            "bool", "int32",
            "sint64", "sint32",
            "sfixed32", "fixed32",
            "sfixed64", "fixed64",
            "bytes", "string");

    static boolean canRead(String reader, String writer) {
        return new ProtobufRules(ProtobufFile.parse(reader), ProtobufFile.parse(writer)).hold();
    }

    /** A record may be of any of the writer's messages, so the reader needs each. */
    private boolean hold() {
        return methodsOf(reader).containsAll(methodsOf(writer))
                && writer.own().typesAndNestedTypes().stream()
                        .allMatch(type -> !(type instanceof MessageType written)
                                || (reader.schema().getType(type.getType()) instanceof MessageType read
                                        && canRead(read, written)));
    }

    private static Set<List<?>> methodsOf(ProtobufFile file) {
        return file.own().getServices().stream()
                .flatMap(service -> service.rpcs().stream()
                        .<List<?>>map(method -> List.of(
                                service.type(),
                                method.getName(),
                                requireNonNull(method.getRequestType()),
                                requireNonNull(method.getResponseType()),
                                method.getRequestStreaming(),
                                method.getResponseStreaming())))
                .collect(toSet());
    }

    private boolean canRead(MessageType read, MessageType written) {
        Map<Integer, Field> writtenByNumber =
                written.getFieldsAndOneOfFields().stream().collect(toMap(Field::getTag, field -> field));
        // Of the fields that are set in a oneof, a reader keeps only the last.
        Map<Integer, String> choices = new HashMap<>();
        writtenByNumber.keySet().forEach(number -> choices.put(number, number.toString()));
        for (OneOf choice : written.getOneOfs()) {
            choice.getFields().forEach(field -> choices.put(field.getTag(), choice.getName()));
        }
        return read.getOneOfs().stream()
                        .allMatch(choice -> choice.getFields().stream()
                                        .map(field -> choices.get(field.getTag()))
                                        .filter(Objects::nonNull)
                                        .distinct()
                                        .count()
                                <= 1)
                && read.getFieldsAndOneOfFields().stream().allMatch(field -> {
                    Field source = writtenByNumber.get(field.getTag());
                    return source == null ? !field.isRequired() : canRead(field, source);
                });
    }

    private boolean canRead(Field read, Field written) {
        ProtoType type = requireNonNull(written.getType());
        String encoding = encodingOf(type, writer);
        // Repeated numbers may be packed, and a reader of one number cannot unpack them.
        boolean packs = written.isRepeated()
                && !encoding.equals("string")
                && !(writer.schema().getType(type) instanceof MessageType);
        return encoding.equals(encodingOf(requireNonNull(read.getType()), reader))
                && (written.isRequired() || !read.isRequired())
                && (read.isRepeated() || !packs);
    }

    private static String encodingOf(ProtoType type, ProtobufFile file) {
        if (type.isMap()) {
            return encodingOf(requireNonNull(type.getKeyType()), file) + " to "
                    + encodingOf(requireNonNull(type.getValueType()), file);
        }
        return file.schema().getType(type) instanceof EnumType
                ? "int32"
                : ENCODINGS.getOrDefault(type.toString(), type.toString());
    }
}
