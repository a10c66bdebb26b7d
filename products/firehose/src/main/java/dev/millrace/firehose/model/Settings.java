package dev.millrace.firehose.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.base.json.Jackson;
import dev.millrace.wire.model.Shapes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/**
 * The stored form of a destination's or a source's settings: the JSON of AWS's "Configuration" shape. It is immutable.
 *
 * <p>The API edits this JSON, to fill in defaults and to merge updates. Code that acts on a setting reads a typed record
 * through {@link #as(Class)}. List each such record in SettingsRecordsTest, which checks its names against AWS's model.
 */
public final class Settings {
    public static final Settings EMPTY = new Settings(JsonNodeFactory.instance.objectNode());

    /** An update replaces these structures whole, and merges all others member by member. */
    private static final Set<String> REPLACED_WHOLE =
            Set.of("CloudWatchLoggingOptions", "Deserializer", "EncryptionConfiguration", "Serializer");

    private final ObjectNode tree;
    private final Map<Class<?>, Object> parsed = new ConcurrentHashMap<>();

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    Settings(ObjectNode tree) {
        this.tree = tree;
    }

    public static Settings of(SdkPojo structure) {
        return parse(Shapes.toJson(structure));
    }

    public static Settings parse(String json) {
        try {
            return new Settings((ObjectNode) Jackson.mapper().readTree(json));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    /** Returns these settings as a record, by the rules of {@link RecordBinder}. */
    public <T extends Record> T as(Class<T> type) {
        return as(type, json -> type.cast(RecordBinder.bind(tree, type)));
    }

    /** Caches what {@code parser} returns, so each version of a stream is parsed once. The result must be immutable. */
    public <T> T as(Class<T> type, Function<Settings, T> parser) {
        // A parser may call this method itself, which computeIfAbsent forbids.
        Object known = parsed.get(type);
        if (known == null) {
            known = parser.apply(this);
            parsed.put(type, known);
        }
        return type.cast(known);
    }

    /** Returns these settings as a structure of the SDK. Members that the structure lacks are left out. */
    public <T, B extends SdkPojo & SdkBuilder<?, T>> T as(Supplier<B> builder) {
        return Shapes.fromJson(toJson(), builder);
    }

    public boolean has(String name) {
        return tree.has(name);
    }

    /** Returns empty settings if the member is absent. */
    public Settings member(String name) {
        return tree.get(name) instanceof ObjectNode member ? new Settings(member) : EMPTY;
    }

    /** Returns the RoleARN of every member, at any depth. */
    public List<String> roleArns() {
        return tree.findValuesAsText("RoleARN");
    }

    public Settings with(String name, Settings member) {
        return new Settings(tree.deepCopy().set(name, member.tree));
    }

    public Settings withText(String name, String text) {
        return new Settings(tree.deepCopy().put(name, text));
    }

    public Settings only(String... names) {
        return new Settings(tree.deepCopy().retain(names));
    }

    public Settings without(String... names) {
        return new Settings(tree.deepCopy().without(List.of(names)));
    }

    public Settings without(List<JsonPointer> members) {
        ObjectNode rest = tree.deepCopy();
        for (JsonPointer member : members) {
            if (rest.at(member.head()) instanceof ObjectNode parent) {
                parent.remove(member.last().getMatchingProperty());
            }
        }
        return new Settings(rest);
    }

    public Settings renaming(String name, String newName) {
        return has(name) ? without(name).with(newName, member(name)) : this;
    }

    /** Fills in what is absent, at any depth, from JSON. */
    public Settings withDefaults(String json) {
        return parse(json).updatedBy(this);
    }

    /** As {@link #withDefaults}, for a member if it is there. */
    public Settings withDefaultsOf(String name, String json) {
        return has(name) ? with(name, member(name).withDefaults(json)) : this;
    }

    public Settings updatedBy(Settings changes) {
        return new Settings(merge(tree.deepCopy(), changes.tree));
    }

    public String toJson() {
        return tree.toString();
    }

    @JsonValue
    ObjectNode tree() {
        return tree;
    }

    private static ObjectNode merge(ObjectNode target, ObjectNode changes) {
        changes.forEachEntry((name, value) -> {
            if (target.get(name) instanceof ObjectNode old
                    && value instanceof ObjectNode changed
                    && !REPLACED_WHOLE.contains(name)) {
                merge(old, changed);
            } else {
                target.set(name, value.deepCopy());
            }
        });
        return target;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Settings settings && tree.equals(settings.tree);
    }

    @Override
    public int hashCode() {
        return tree.hashCode();
    }

    /** Lists only the names, since values may be secrets. */
    @Override
    public String toString() {
        return tree.propertyStream().map(Map.Entry::getKey).toList().toString();
    }
}
