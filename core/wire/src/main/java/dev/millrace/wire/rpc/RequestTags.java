package dev.millrace.wire.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.SdkRequest;

/** The condition keys aws:RequestTag and aws:TagKeys. AWS's APIs name and shape tags in only a few ways. */
final class RequestTags {
    private RequestTags() {}

    static Map<String, List<String>> of(Object request) {
        if (!(request instanceof SdkRequest members)) {
            return Map.of();
        }
        Map<String, List<String>> conditionKeys = new HashMap<>();
        for (String member : List.of("Tags", "TagsToAdd", "TagKeys", "TagsToRemove")) {
            Object tags = members.getValueForField(member, Object.class).orElse(null);
            if (tags instanceof Map<?, ?> map) {
                map.forEach((key, value) -> add(conditionKeys, key, value));
            } else if (tags instanceof List<?> list) {
                for (Object element : list) {
                    if (element instanceof SdkPojo tag) {
                        add(conditionKeys, valueOf(tag, "Key"), valueOf(tag, "Value"));
                    } else {
                        add(conditionKeys, element, null);
                    }
                }
            }
        }
        return conditionKeys;
    }

    private static void add(Map<String, List<String>> conditionKeys, Object key, @Nullable Object value) {
        conditionKeys
                .computeIfAbsent("aws:tagkeys", absent -> new ArrayList<>())
                .add(String.valueOf(key));
        if (value != null) {
            conditionKeys
                    .computeIfAbsent(
                            "aws:requesttag/" + String.valueOf(key).toLowerCase(Locale.ROOT),
                            absent -> new ArrayList<>())
                    .add(value.toString());
        }
    }

    private static Object valueOf(SdkPojo tag, String member) {
        return requireNonNullElse(
                requireNonNull(tag.sdkFieldNameToField().get(member)).getValueOrDefault(tag), "");
    }
}
