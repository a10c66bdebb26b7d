package dev.millrace.glue.registry;

import dev.millrace.base.Arn;
import dev.millrace.wire.Caller;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.GetTagsRequest;
import software.amazon.awssdk.services.glue.model.GetTagsResponse;
import software.amazon.awssdk.services.glue.model.TagResourceRequest;
import software.amazon.awssdk.services.glue.model.TagResourceResponse;
import software.amazon.awssdk.services.glue.model.UntagResourceRequest;
import software.amazon.awssdk.services.glue.model.UntagResourceResponse;

/** GetTags, TagResource and UntagResource. {@code others} knows the ARNs that are not the Schema Registry's. */
record TagCalls(Schemas schemas, BiFunction<Caller, String, Optional<Tagged>> others) {
    private static final int MAX_TAGS = 50;

    private record TaggedRegistry(Schemas schemas, RegistryArn name) implements Tagged {
        @Override
        public Arn arn() {
            return name.arn();
        }

        @Override
        public Map<String, String> tags() {
            return schemas.transact(view -> view.require(name)).tags();
        }

        @Override
        public void changeTags(UnaryOperator<Map<String, String>> change) {
            schemas.transact(view -> {
                Registry before = view.require(name);
                view.put(before.withTags(change.apply(before.tags())));
                return before;
            });
        }
    }

    private record TaggedSchema(Schemas schemas, SchemaArn name) implements Tagged {
        @Override
        public Arn arn() {
            return name.arn();
        }

        @Override
        public Map<String, String> tags() {
            return schemas.transact(view -> view.require(name)).tags();
        }

        @Override
        public void changeTags(UnaryOperator<Map<String, String>> change) {
            schemas.transact(view -> {
                RegisteredSchema before = view.require(name);
                view.put(before.withTags(change.apply(before.tags())));
                return before;
            });
        }
    }

    Tagged locate(Caller caller, SdkRequest request) {
        String arn = request.getValueForField("ResourceArn", String.class).orElseThrow();
        return others.apply(caller, arn)
                .orElseGet(() -> arn.contains(":schema/")
                        ? new TaggedSchema(schemas, SchemaArn.parse(caller, arn))
                        : new TaggedRegistry(schemas, RegistryArn.parse(caller, arn)));
    }

    static GetTagsResponse get(Tagged owner, GetTagsRequest request) {
        return GetTagsResponse.builder().tags(owner.tags()).build();
    }

    static TagResourceResponse add(Tagged owner, TagResourceRequest request) {
        owner.changeTags(before -> {
            Map<String, String> after = new TreeMap<>(before);
            after.putAll(request.tagsToAdd());
            if (after.size() > MAX_TAGS) {
                throw GlueErrors.invalidInput("A resource has at most " + MAX_TAGS + " tags.");
            }
            return after;
        });
        return TagResourceResponse.builder().build();
    }

    static UntagResourceResponse remove(Tagged owner, UntagResourceRequest request) {
        owner.changeTags(before -> {
            Map<String, String> after = new TreeMap<>(before);
            request.tagsToRemove().forEach(after::remove);
            return after;
        });
        return UntagResourceResponse.builder().build();
    }
}
