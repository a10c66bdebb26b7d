package dev.millrace.console;

import dev.millrace.access.keys.Keys;
import dev.millrace.console.routing.Viewer;
import dev.millrace.streams.activity.Series;
import dev.millrace.streams.activity.ShardsReport;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.activity.StreamReport;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.HashKey;
import dev.millrace.streams.sharding.StreamShard;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the console shows of streams. Its methods may block. */
record StreamViews(Catalog catalog, StreamActivities activities, Keys keys, InstantSource clock) {
    record Overview(String account, int stepMillis, List<Summary> streams) {}

    record Summary(
            String region,
            String name,
            String status,
            String mode,
            int openShards,
            int retentionHours,
            boolean encrypted,
            Map<Series, List<Long>> history,
            Map<String, StreamReport.Reader> consumers) {}

    /** {@code keys} is null for a viewer who may not read the stream's records. */
    record Detail(
            long nowMillis,
            int stepMillis,
            Summary stream,
            List<Shard> shards,
            List<ShardsReport.Shard> traffic,
            @Nullable List<ShardsReport.Key> keys) {}

    /** {@code from} and {@code to} are shares of the hash space. */
    record Shard(
            int index,
            double from,
            double to,
            List<Integer> parents,
            @Nullable Long closedMillis) {}

    Overview overview(Viewer viewer) {
        long now = clock.millis();
        List<DataStream> streams = visibleTo(viewer);
        Map<String, StreamReport> reports =
                activities.report(streams.stream().map(DataStream::arn).toList(), now);
        return new Overview(
                viewer.actor().account(),
                Series.STEP_MILLIS,
                streams.stream()
                        .flatMap(stream -> Stream.ofNullable(
                                        reports.get(stream.arn().toString()))
                                .map(report -> summaryOf(stream, report)))
                        .toList());
    }

    Detail detail(Viewer viewer, Query query) {
        StreamArn arn = query.streamOf(viewer.actor());
        viewer.require(Viewer.toDescribe(arn));
        DataStream stream = catalog.require(arn);
        long now = clock.millis();
        StreamReport report = Optional.ofNullable(
                        activities.report(List.of(arn), now).get(arn.toString()))
                .orElseThrow(() -> KinesisErrors.streamNotFound(arn));
        ShardsReport traffic = activities.reportShards(arn, now);
        return new Detail(
                now,
                Series.STEP_MILLIS,
                summaryOf(stream, report),
                stream.shards().all().stream().map(StreamViews::shardOf).toList(),
                traffic.shards(),
                viewer.mayRead(stream, keys) ? traffic.keys() : null);
    }

    List<DataStream> visibleTo(Viewer viewer) {
        return catalog.all().stream()
                .filter(stream -> viewer.may(Viewer.toDescribe(stream.arn())))
                .toList();
    }

    private static Summary summaryOf(DataStream stream, StreamReport report) {
        StreamSettings settings = stream.settings();
        return new Summary(
                stream.arn().scope().region(),
                stream.arn().name(),
                stream.status().toString(),
                settings.mode().toString(),
                stream.shards().open().size(),
                settings.retention().hours(),
                settings.encryption() != null,
                report.history(),
                report.consumers());
    }

    private static Shard shardOf(StreamShard shard) {
        double space = HashKey.SPACE.doubleValue();
        return new Shard(
                shard.index(),
                shard.range().first().doubleValue() / space,
                shard.range().last().doubleValue() / space,
                shard.parents(),
                shard.closedMillis());
    }
}
