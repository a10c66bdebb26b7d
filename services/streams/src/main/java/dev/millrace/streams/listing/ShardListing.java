package dev.millrace.streams.listing;

import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.Page;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.Caller;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsResponse;

/** ListShards. */
public final class ShardListing {
    private static final int MAX_PAGE = 1000;

    private final Catalog catalog;
    private final Tokens tokens;
    private final InstantSource clock;

    public ShardListing(Catalog catalog, Tokens tokens, InstantSource clock) {
        this.catalog = catalog;
        this.tokens = tokens;
        this.clock = clock;
    }

    public ShardQuery locate(Caller caller, ListShardsRequest request) {
        boolean namesStream = request.streamName() != null || request.streamARN() != null;
        if (request.nextToken() == null) {
            if (!namesStream) {
                throw KinesisErrors.invalidArgument("Either NextToken or StreamName should be provided.");
            }
            return ShardQuery.of(StreamArn.of(caller, request), request);
        }
        refuseBesideToken("ShardFilter", request.shardFilter());
        refuseBesideToken("ExclusiveStartShardId", request.exclusiveStartShardId());
        refuseBesideToken("StreamCreationTimestamp", request.streamCreationTimestamp());
        ShardQuery query = tokens.openPage(Tokens.Kind.SHARD_PAGE, request.nextToken(), ShardQuery::readFrom);
        if (!query.stream().isInRegionOf(caller)) {
            throw Tokens.invalidPage();
        }
        // boto3's paginator sends the name again with the token.
        if (namesStream && !StreamArn.of(caller, request).equals(query.stream())) {
            throw KinesisErrors.invalidArgument("NextToken does not match the provided StreamName.");
        }
        return query;
    }

    public ListShardsResponse list(ShardQuery query, ListShardsRequest request) {
        DataStream stream = catalog.require(query.stream());
        if (query.createdMillis() != ShardQuery.ANY_CREATION) {
            stream.requireCreatedAt(Instant.ofEpochMilli(query.createdMillis()));
        }
        stream.requireServing();
        Page<StreamShard> page =
                Page.of(query.select(stream, clock.millis()), Page.size(request.maxResults(), MAX_PAGE));
        return ListShardsResponse.builder()
                .shards(page.map(StreamShard::describe))
                .nextToken(
                        page.hasMore()
                                ? tokens.sign(
                                        Tokens.Kind.SHARD_PAGE, query.continuedAfter(stream, page.last())::writeTo)
                                : null)
                .build();
    }

    private static void refuseBesideToken(String member, @Nullable Object value) {
        if (value != null) {
            throw KinesisErrors.invalidArgument("NextToken and " + member + " cannot be provided together.");
        }
    }
}
