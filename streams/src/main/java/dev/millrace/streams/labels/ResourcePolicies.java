package dev.millrace.streams.labels;

import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.ValueFormat;
import dev.millrace.streams.catalog.Attachments;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamResource;
import software.amazon.awssdk.services.kinesis.model.DeleteResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.GetResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.GetResourcePolicyResponse;
import software.amazon.awssdk.services.kinesis.model.PutResourcePolicyRequest;

/** Stores the resource policy of each stream and consumer. Nothing evaluates them. */
public final class ResourcePolicies {
    private static final String KIND = "policy";
    private static final ValueFormat<Stored> FORMAT = new ValueFormat<>(Stored.class, 1);

    private final Catalog catalog;
    private final State state;

    private record Stored(String document) {}

    public ResourcePolicies(Catalog catalog, State state) {
        this.catalog = catalog;
        this.state = state;
    }

    public void put(StreamResource owner, PutResourcePolicyRequest request) {
        catalog.update(owner.stream(), (stream, transaction) -> {
            stream.requireServing();
            String key = Attachments.key(stream, owner, KIND);
            PolicyChecks.check(request.policy(), owner.arn());
            transaction.put(key, FORMAT.encode(new Stored(request.policy())));
            return stream;
        });
    }

    public GetResourcePolicyResponse get(StreamResource owner, GetResourcePolicyRequest request) {
        String key = Attachments.key(catalog.require(owner.stream()), owner, KIND);
        return GetResourcePolicyResponse.builder()
                .policy(state.get(key)
                        .map(item -> FORMAT.decode(item).document())
                        .orElse("{}"))
                .build();
    }

    public void delete(StreamResource owner, DeleteResourcePolicyRequest request) {
        catalog.update(owner.stream(), (stream, transaction) -> {
            stream.requireServing();
            Item stored = state.get(Attachments.key(stream, owner, KIND))
                    .orElseThrow(() ->
                            KinesisErrors.notFound("No resource policy found for resource ARN " + owner.arn() + "."));
            transaction.expect(stored.key(), stored.version()).delete(stored.key());
            return stream;
        });
    }
}
