package dev.millrace.companions.leases;

import dev.millrace.base.Arn;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** A KCL application, as its lease table shows it. */
public record Application(Arn table, String name, List<Lease> leases) {
    /**
     * The lease of one shard.
     *
     * @param checkpoint a sequence number, or a word such as TRIM_HORIZON or SHARD_END
     * @param owner the worker that holds it
     */
    public record Lease(
            String shardId, String checkpoint, @Nullable String owner) {
        /** The KCL keeps other kinds of item in the same table. With several streams, the shard has an attribute of its own. */
        static Optional<Lease> of(Map<String, AttributeValue> item) {
            return textOf(item, "shardId")
                    .or(() -> textOf(item, "leaseKey"))
                    .flatMap(shard -> textOf(item, "checkpoint")
                            .map(checkpoint -> new Lease(
                                    shard,
                                    checkpoint,
                                    textOf(item, "leaseOwner").orElse(null))));
        }

        private static Optional<String> textOf(Map<String, AttributeValue> item, String attribute) {
            return Optional.ofNullable(item.get(attribute)).map(AttributeValue::s);
        }
    }
}
