package dev.millrace.streams.attributes;

import dev.millrace.access.ResourceAttributes;
import dev.millrace.base.Arn;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.StreamResource;
import org.jspecify.annotations.Nullable;

/** Supplies the policy and the tags of a stream or a consumer, and the tags of a dependent, for authorization. */
public record KinesisAttributes(Catalog catalog, Dependents dependents, ResourcePolicies policies, Tags tags)
        implements ResourceAttributes.Source {
    @Override
    public ResourceAttributes of(Arn arn) {
        // stream/NAME, or stream/NAME/consumer/NAME with or without :SECOND
        String[] path = arn.resource().split("/", 4);
        DataStream stream = path[0].equals("stream") && path.length > 1
                ? catalog.find(new StreamArn(arn.scope(), path[1])).orElse(null)
                : null;
        StreamResource owner =
                stream == null ? null : path.length == 2 ? stream.arn() : consumerOf(stream, path[path.length - 1]);
        if (stream == null || owner == null) {
            return ResourceAttributes.ofTags(arn, () -> dependents.findTags(arn));
        }
        return new ResourceAttributes(
                owner.arn(), policies.find(stream, owner).orElse(null), () -> tags.find(stream, owner));
    }

    private static @Nullable ConsumerArn consumerOf(DataStream stream, String text) {
        String[] parts = text.split(":", 2);
        return stream.consumers()
                .find(new ConsumerArn(stream.arn(), parts[0], parts.length == 1 ? null : Long.valueOf(parts[1])))
                .map(found -> new ConsumerArn(stream.arn(), found.name(), found.createdSecond()))
                .orElse(null);
    }
}
