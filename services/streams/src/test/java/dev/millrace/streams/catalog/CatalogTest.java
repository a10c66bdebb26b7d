package dev.millrace.streams.catalog;

import static dev.millrace.streams.catalog.Streams.ORDERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.Scope;
import dev.millrace.store.SingleNode;
import dev.millrace.store.State;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.store.VolatileState;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.Boundaries;
import dev.millrace.streams.sharding.KeyRange;
import dev.millrace.streams.sharding.Reshard;
import dev.millrace.streams.sharding.ShardMap;
import dev.millrace.streams.sharding.StreamShard;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.kinesis.model.ConsumerStatus;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

class CatalogTest {
    private static final String KEY = "streams/111111111111/eu-west-1/orders";
    private static final String VERSION_2 = """
            {"arn":{"scope":{"account":"111111111111","region":"eu-west-1"},"name":"orders"},\
            "log":{"value":"00000000-0000-0001-0000-000000000002"},"createdMillis":1000,\
            "transition":{"status":"UPDATING","dueMillis":7000,"reshard":{"target":{"firstKeys":[0]},"upperParentFirst":true}},\
            "settings":{"mode":"ON_DEMAND","retention":{"hours":48,"floorMillis":500},"maxRecordKib":2048,\
            "distribution":"AUTO","warmMibps":2,"shardMetrics":["IncomingBytes"]},\
            "shards":[{"index":0,"range":{"first":0,"last":340282366920938463463374607431768211455},\
            "epoch":1,"parents":[],"openedMillis":1000,"closedMillis":2000},\
            {"index":1,"range":{"first":0,"last":9},"epoch":2,"parents":[0],"openedMillis":2000},\
            {"index":2,"range":{"first":10,"last":340282366920938463463374607431768211455},"epoch":2,"parents":[0],"openedMillis":2000}],\
            "consumers":{"all":[{"name":"app","createdSecond":5,"status":"CREATING","dueMillis":6000}],"lastRemovedSecond":4},\
            "history":{"modeSwitches":{"millis":[3000]},"shardCountUpdates":{"millis":[2000]},\
            "demand":{"peaks":[{"hour":1,"shards":9}],"held":{"hour":2,"shards":5}},\
            "encryptionStarts":{"millis":[4000]},"encryptionStops":{"millis":[]}}}""";

    private final State state = new VolatileState();
    private final Catalog catalog = new Catalog(state, new SingleNode());

    @Test
    void theStoredFormatIsReadWholeAndWrittenAlike() {
        state.commit(new Transaction().put(KEY, ("\002" + VERSION_2).getBytes(UTF_8)));

        catalog.update(
                ORDERS, (stream, transaction) -> stream.with(stream.settings().withMaxRecordKib(4096)));

        assertThat(state.get(KEY).orElseThrow().value())
                .asString(UTF_8)
                .isEqualTo("\002" + VERSION_2.replace("2048", "4096"));
    }

    @Test
    void versionOneIsRefused() {
        state.commit(new Transaction().put(KEY, ("\001" + VERSION_2).getBytes(UTF_8)));

        assertThatThrownBy(() -> catalog.require(ORDERS))
                .isInstanceOf(StoreException.class)
                .hasMessageContaining("no longer read");
    }

    @Test
    void accountsAndRegionsDoNotSeeEachOther() {
        List<StreamArn> namesakes = Stream.of(
                        ORDERS.scope(), new Scope("222222222222", "eu-west-1"), new Scope("111111111111", "eu-west-10"))
                .map(scope -> new StreamArn(scope, "orders"))
                .toList();

        namesakes.forEach(arn -> catalog.create(arn, transaction -> Streams.creating(arn, ShardMap.even(1, 1, 0))));

        assertThat(namesakes)
                .allSatisfy(arn -> assertThat(catalog.list(arn.scope(), "", 10))
                        .map(DataStream::arn)
                        .containsExactly(arn));
    }

    @Test
    void theLargestDescriptionFitsInOneTransaction() {
        long millis = 9_999_999_999_999L;
        List<KeyRange> ranges = KeyRange.even(DataStream.MAX_OPEN_SHARDS);
        List<StreamShard> shards = IntStream.range(0, DataStream.MAX_LISTED_SHARDS)
                .mapToObj(at -> new StreamShard(
                        999_000_000 + at,
                        ranges.get(at % ranges.size()),
                        millis / 1000,
                        List.of(998_000_000, 998_000_001),
                        millis,
                        at < ranges.size() ? null : millis))
                .toList();
        StreamConsumer consumer = new StreamConsumer("c".repeat(128), millis / 1000, ConsumerStatus.DELETING, millis);

        catalog.create(
                ORDERS,
                transaction -> Streams.creating(ORDERS, new ShardMap(shards))
                        .with(new Consumers(Collections.nCopies(1000, consumer), 0))
                        .with(new Transition(StreamStatus.UPDATING, millis, Reshard.to(Boundaries.of(ranges)))));

        assertThat(catalog.require(ORDERS).shards().all()).hasSameSizeAs(shards);
    }
}
