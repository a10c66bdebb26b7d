package dev.millrace.streams.attributes;

import dev.millrace.access.policy.Policy;
import dev.millrace.store.Cluster;
import dev.millrace.store.DecodedItems;
import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Store;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.streams.catalog.Attachments;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.wire.AwsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.kinesis.model.DeleteResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.GetResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.GetResourcePolicyResponse;
import software.amazon.awssdk.services.kinesis.model.PutResourcePolicyRequest;

/** The resource policy of each stream and consumer. A change is in force on every node when its call returns. */
public final class ResourcePolicies {
    private static final Logger LOG = LoggerFactory.getLogger(ResourcePolicies.class);
    private static final String KIND = "policy";
    private static final ValueFormat<Stored> FORMAT = new ValueFormat<>(Stored.class, 1);

    private final Catalog catalog;
    private final State state;
    private final Cluster cluster;
    private final DecodedItems<Policy> parsed;

    private record Stored(String document) {}

    public ResourcePolicies(Catalog catalog, Store store) {
        this.catalog = catalog;
        this.state = store.state();
        this.cluster = store.cluster();
        this.parsed = new DecodedItems<>(state, Attachments.PREFIX);
    }

    public void put(StreamResource owner, PutResourcePolicyRequest request) {
        catalog.update(owner.stream(), (stream, transaction) -> {
            stream.requireServing();
            String key = Attachments.key(stream, owner, KIND);
            if (isShared(checked(request.policy(), owner), stream)
                    && stream.settings().hasManagedKey()) {
                throw sharedUnderManagedKey(stream);
            }
            transaction.put(key, FORMAT.encode(new Stored(request.policy())));
            return stream;
        });
        cluster.awaitAllNodes();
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
            Item stored = state.read(Attachments.key(stream, owner, KIND), transaction)
                    .orElseThrow(() ->
                            KinesisErrors.notFound("No resource policy found for resource ARN " + owner.arn() + "."));
            transaction.delete(stored.key());
            return stream;
        });
        cluster.awaitAllNodes();
    }

    /**
     * Throws AWS's error if the stream, or a consumer of it, is shared with another account, and makes the transaction
     * fail if a policy changes first. Putting a policy does not change the stream's description, so the description's
     * version cannot detect it.
     */
    public void requireUnshared(DataStream stream, Transaction transaction) {
        List<StreamResource> owners = new ArrayList<>(List.of(stream.arn()));
        stream.consumers().all().forEach(consumer -> owners.add(consumer.arnIn(stream.arn())));
        for (StreamResource owner : owners) {
            if (state.read(Attachments.key(stream, owner, KIND), transaction)
                    .filter(item -> isShared(policyIn(item, owner), stream))
                    .isPresent()) {
                throw sharedUnderManagedKey(stream);
            }
        }
    }

    /** Answers from this node's copy of the state, without blocking. */
    Optional<Policy> find(DataStream stream, StreamResource owner) {
        return state.get(Attachments.key(stream, owner, KIND)).map(item -> policyIn(item, owner));
    }

    private Policy policyIn(Item item, StreamResource owner) {
        return parsed.of(item, stored -> parseStored(stored, owner));
    }

    /**
     * A stored policy may contain something that a new policy may not. Its author may have meant it to deny anything.
     */
    private static Policy parseStored(Item item, StreamResource owner) {
        try {
            return Policy.ofResource(FORMAT.decode(item).document(), owner.arn());
        } catch (IllegalArgumentException e) {
            LOG.error(
                    "The policy of {} denies everything until the account's root replaces it: {}",
                    owner.arn(),
                    e.getMessage());
            return Policy.DENY_ALL;
        }
    }

    private static Policy checked(String document, StreamResource owner) {
        try {
            return Policy.ofResource(document, owner.arn());
        } catch (IllegalArgumentException e) {
            throw KinesisErrors.invalidArgument("Policy validation error: " + e.getMessage());
        }
    }

    private static boolean isShared(Policy policy, DataStream stream) {
        return !Set.of(stream.arn().scope().account()).containsAll(policy.accountsAllowed());
    }

    private static AwsException sharedUnderManagedKey(DataStream stream) {
        return KinesisErrors.invalidArgument(
                "Stream " + stream.arn().inAccount()
                        + " cannot be both shared with another account and encrypted with the AWS managed key. Use a customer managed key.");
    }
}
