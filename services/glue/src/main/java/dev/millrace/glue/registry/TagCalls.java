package dev.millrace.glue.registry;

import dev.millrace.wire.Caller;
import dev.millrace.wire.TagChange;
import dev.millrace.wire.Tagged;
import dev.millrace.wire.rpc.Service;
import java.util.Optional;
import java.util.function.BiFunction;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.GetTagsRequest;
import software.amazon.awssdk.services.glue.model.GetTagsResponse;
import software.amazon.awssdk.services.glue.model.TagResourceRequest;
import software.amazon.awssdk.services.glue.model.TagResourceResponse;
import software.amazon.awssdk.services.glue.model.UntagResourceRequest;
import software.amazon.awssdk.services.glue.model.UntagResourceResponse;

/** GetTags, TagResource and UntagResource. {@code others} knows the ARNs that are not the Schema Registry's. */
record TagCalls(Schemas schemas, BiFunction<Caller, String, Optional<Tagged>> others) {
    void route(Service api) {
        api.query("GetTags", GetTagsRequest::builder, this::locate, TagCalls::get);
        api.query("TagResource", TagResourceRequest::builder, this::locate, TagCalls::add);
        api.query("UntagResource", UntagResourceRequest::builder, this::locate, TagCalls::remove);
    }

    private Tagged locate(Caller caller, SdkRequest request) {
        String arn = request.getValueForField("ResourceArn", String.class).orElseThrow();
        return others.apply(caller, arn)
                .orElseGet(() -> arn.contains(":schema/")
                        ? tagged(SchemaArn.parse(caller, arn))
                        : tagged(RegistryArn.parse(caller, arn)));
    }

    private Tagged tagged(RegistryArn name) {
        return new Tagged(
                name.arn(),
                () -> schemas.transact(view -> view.require(name)).tags(),
                change -> schemas.transact(view -> {
                    Registry before = view.require(name);
                    view.put(before.withTags(change.applyTo(before.tags())));
                    return before;
                }));
    }

    private Tagged tagged(SchemaArn name) {
        return new Tagged(
                name.arn(),
                () -> schemas.transact(view -> view.require(name)).tags(),
                change -> schemas.transact(view -> {
                    RegisteredSchema before = view.require(name);
                    view.put(before.withTags(change.applyTo(before.tags())));
                    return before;
                }));
    }

    private static GetTagsResponse get(Tagged owner, GetTagsRequest request) {
        return GetTagsResponse.builder().tags(owner.reader().get()).build();
    }

    private static TagResourceResponse add(Tagged owner, TagResourceRequest request) {
        owner.writer()
                .accept(TagChange.add(
                        request.tagsToAdd(),
                        count -> GlueErrors.invalidInput("A resource has at most " + TagChange.MAX_TAGS + " tags.")));
        return TagResourceResponse.builder().build();
    }

    private static UntagResourceResponse remove(Tagged owner, UntagResourceRequest request) {
        owner.writer().accept(TagChange.remove(request.tagsToRemove()));
        return UntagResourceResponse.builder().build();
    }
}
