package dev.millrace.acceptance.harness;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.protocol.MarshallingType;
import software.amazon.awssdk.core.traits.ListTrait;
import software.amazon.awssdk.core.util.SdkAutoConstructList;
import software.amazon.awssdk.core.util.SdkAutoConstructMap;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** JSON that is short to write in a test, with bare names and single quotes, and the SDK's structures in that form. */
public final class Json {
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
            .build();

    private Json() {}

    public static JsonNode json(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static JsonNode of(Object value) {
        if (value instanceof SdkPojo structure) {
            ObjectNode members = MAPPER.createObjectNode();
            for (SdkField<?> field : structure.sdkFields()) {
                Object member = field.getValueOrDefault(structure);
                if (member != null
                        && !(member instanceof SdkAutoConstructList)
                        && !(member instanceof SdkAutoConstructMap)) {
                    members.set(field.locationName(), of(member));
                }
            }
            return members;
        }
        if (value instanceof List<?> list) {
            return MAPPER.createArrayNode().addAll(list.stream().map(Json::of).toList());
        }
        return MAPPER.valueToTree(value instanceof Instant time ? time.toString() : value);
    }

    /** Changes objects member by member. A null removes one. */
    public static ObjectNode merged(JsonNode base, JsonNode changes) {
        ObjectNode result = base.isObject() ? base.deepCopy() : MAPPER.createObjectNode();
        changes.forEachEntry((name, value) -> {
            if (value.isNull()) {
                result.remove(name);
            } else {
                result.set(name, value.isObject() ? merged(result.path(name), value) : value);
            }
        });
        return result;
    }

    /** Fails on a member that the SDK does not know. */
    public static <B extends SdkPojo> B fill(B builder, JsonNode members) {
        members.forEachEntry((name, value) -> {
            SdkField<?> field = requireNonNull(builder.sdkFieldNameToField().get(name), name);
            field.set(builder, valueOf(field, value));
        });
        return builder;
    }

    private static Object valueOf(SdkField<?> field, JsonNode value) {
        if (field.marshallingType() == MarshallingType.SDK_POJO) {
            return ((SdkBuilder<?, ?>) fill(field.constructor().get(), value)).build();
        }
        if (field.marshallingType() == MarshallingType.LIST) {
            return value.valueStream()
                    .map(element -> valueOf(field.getTrait(ListTrait.class).memberFieldInfo(), element))
                    .toList();
        }
        return field.marshallingType() == MarshallingType.INSTANT
                ? Instant.parse(value.asText())
                : MAPPER.convertValue(value, field.marshallingType().getTargetClass());
    }
}
