package dev.millrace.firehose.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.millrace.wire.model.Shapes;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import software.amazon.awssdk.core.SdkPojo;

/**
 * Reads the JSON of an AWS shape into a record whose components have the names of its members, in any letter case.
 * <p>No component is ever null. An absent member gives "", 0, false, an empty list, an empty Optional, or a record of
 * such values. Jackson's own binding cannot build such a record.
 */
final class RecordBinder {
    private RecordBinder() {}

    static Object bind(JsonNode json, Type type) {
        if (type instanceof ParameterizedType container) {
            Type element = container.getActualTypeArguments()[0];
            if (container.getRawType().equals(List.class)) {
                return json.valueStream().map(item -> bind(item, element)).toList();
            }
            return json.isMissingNode() ? Optional.empty() : Optional.of(bind(json, element));
        }
        try {
            return bindPlain(json, (Class<?>) type);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Cannot read settings as " + type, e);
        }
    }

    @SuppressWarnings({"unchecked", "rawtypes"}) // The SDK has no type for a builder that is also a structure.
    private static Object bindPlain(JsonNode json, Class<?> type) throws ReflectiveOperationException {
        if (type == String.class) {
            return json.asText("");
        } else if (type == int.class) {
            return json.asInt();
        } else if (type == boolean.class) {
            return json.asBoolean();
        } else if (type == Credential.class) {
            return new Credential(!json.isMissingNode(), json.asText(""));
        } else if (SdkPojo.class.isAssignableFrom(type)) {
            Object builder = type.getMethod("builder").invoke(null);
            return Shapes.fromJson(json.isMissingNode() ? "{}" : json.toString(), (Supplier) () -> builder);
        }
        RecordComponent[] components = type.getRecordComponents();
        Constructor<?> constructor = type.getDeclaredConstructor(
                Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
        constructor.setAccessible(true);
        return constructor.newInstance(Stream.of(components)
                .map(component -> bind(member(json, component.getName()), component.getGenericType()))
                .toArray());
    }

    private static JsonNode member(JsonNode json, String name) {
        return json.propertyStream()
                .filter(member -> member.getKey().equalsIgnoreCase(name))
                .map(Map.Entry::getValue)
                .findAny()
                .orElse(MissingNode.getInstance());
    }
}
