package dev.millrace.server.cli;

import dev.millrace.cli.options.ConfigNode;
import dev.millrace.cli.options.OptionValues;
import dev.millrace.wire.model.ShapeType;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.traits.ListTrait;
import software.amazon.awssdk.core.traits.MapTrait;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** Reads a part of the configuration file as a request of AWS's API. The SDK's class says which keys there are, and their types. */
final class RequestReader {
    private static final int MAX_JSON_DEPTH = 64;

    private RequestReader() {}

    /** Fills the builder. An invalid member is reported and left out. */
    static <B extends SdkPojo> B fill(B builder, List<ConfigNode> members) {
        Set<String> seen = new HashSet<>();
        for (ConfigNode member : members) {
            SdkField<?> field = builder.sdkFields().stream()
                    .filter(candidate -> member.is(candidate.memberName()))
                    .findAny()
                    .orElse(null);
            if (field == null) {
                member.report(member.unknown());
            } else if (!seen.add(field.memberName())) {
                member.report(member.setTwice());
            } else {
                member.read(given -> valueOf(field, given)).ifPresent(value -> field.set(builder, value));
            }
        }
        return builder;
    }

    private static Object valueOf(SdkField<?> field, ConfigNode value) {
        return switch (ShapeType.of(field)) {
            // A schema or a filter is JSON inside a string. The file may give it as plain YAML, which is easier to
            // write.
            case STRING ->
                value.isText()
                        ? value.textOrEmpty()
                        : value.toTypedJson(MAX_JSON_DEPTH).toString();
            case INTEGER -> parsed(value, Integer::valueOf, "a whole number");
            case LONG -> parsed(value, Long::valueOf, "a whole number");
            case DOUBLE -> parsed(value, Double::valueOf, "a number");
            case BOOLEAN -> OptionValues.flag(value.text(), value.source());
            case TIMESTAMP ->
                parsed(
                        value,
                        text -> OffsetDateTime.parse(text.replace(' ', 'T')).toInstant(),
                        "a time with its offset, such as 2027-01-31T09:30Z");
            case BLOB -> throw value.mistake("'" + value.key() + "' cannot be set in this file");
            case LIST -> {
                SdkField<?> member = field.getRequiredTrait(ListTrait.class).memberFieldInfo();
                yield value.entries().stream()
                        .flatMap(entry -> entry.read(given -> valueOf(member, given)).stream())
                        .toList();
            }
            case MAP ->
                value.readMembers(
                        entry -> valueOf(field.getRequiredTrait(MapTrait.class).valueFieldInfo(), entry));
            case STRUCTURE -> ((SdkBuilder<?, ?>) fill(field.constructor().get(), value.members())).build();
        };
    }

    private static Object parsed(ConfigNode value, Function<String, Object> parser, String expected) {
        String text = value.text().strip();
        try {
            return parser.apply(text);
        } catch (NumberFormatException | DateTimeParseException e) {
            throw value.mistake("'" + value.key() + "' must be " + expected + ", not '" + text + "'");
        }
    }
}
