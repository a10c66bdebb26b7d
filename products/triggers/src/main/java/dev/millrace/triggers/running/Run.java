package dev.millrace.triggers.running;

import dev.millrace.delivery.engine.OffsetCommitter;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.triggers.model.Trigger;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The lanes of a trigger under one {@link Plan}: starts them as their shards become ready, and stores how far they are. */
final class Run {
    // So a busy trigger writes its checkpoint ten times a second, whatever its shards and batches.
    private static final Duration STEP = Duration.ofMillis(100);

    private final Plan plan;
    private final OffsetCommitter bookmarks;
    private final WorkerScheduler turns;
    private final Map<Integer, Begun> begun = new HashMap<>();

    private record Begun(StreamShard shard, List<ShardWorker> lanes) {}

    Run(Plan plan, OffsetCommitter bookmarks) {
        this.plan = plan;
        this.bookmarks = bookmarks;
        this.turns = new WorkerScheduler(plan.context().laneThreads(), plan.maxTurns());
    }

    /** Whether it may go on for a mapping that is now described like this. */
    boolean suits(Trigger trigger) {
        return !turns.stopping()
                && trigger.status().equals(plan.trigger().status())
                && trigger.input().equals(plan.trigger().input())
                && trigger.settings().equals(plan.settings());
    }

    /** Lets the lanes work for a moment, and returns whether they have more to do. */
    boolean step(DataStream stream, long flushMillis) throws IOException {
        plan.pace().tick(stream, plan.context().now());
        turns.flush(flushMillis);
        beginReadyShards(stream);
        turns.wakeDue(plan.context().now());
        boolean quiet = turns.awaitQuiet(STEP);
        boolean more = record() || !quiet;
        if (!more) {
            turns.flush(Job.NO_FLUSH);
        }
        return more;
    }

    /** It does not block. */
    boolean isIdle(DataStream stream, long nowMillis) {
        plan.pace().tick(stream, nowMillis);
        return turns.isIdle(nowMillis);
    }

    /** It does not block. What the lanes have done since the last step is done again by whoever goes on. */
    void abandon() {
        turns.stop();
    }

    /** Waits a moment, and returns whether the calls of an abandoned run have ended. */
    boolean hasEnded() throws IOException {
        return turns.awaitQuiet(STEP);
    }

    /** Stops the lanes, and returns whether the last of their calls has ended and is recorded. */
    boolean windDown() throws IOException {
        turns.stop();
        boolean quiet = turns.awaitQuiet(STEP);
        record();
        return quiet;
    }

    Optional<Problem> problem() {
        return turns.problems().stream().findAny();
    }

    boolean hasProblemOfOurs() {
        return turns.problems().stream().anyMatch(Problem::ours);
    }

    Optional<String> lastResult() {
        return problem().map(Problem::result).or(plan::lastResult);
    }

    private void beginReadyShards(DataStream stream) {
        for (Iterator<Begun> all = begun.values().iterator(); all.hasNext(); ) {
            Begun one = all.next();
            if (stream.shards().find(one.shard().index()).isEmpty()) {
                one.lanes().forEach(turns::remove);
                all.remove();
            }
        }
        for (StreamShard shard : bookmarks.ready(stream.shards())) {
            begun.computeIfAbsent(shard.index(), index -> begin(shard));
        }
    }

    private Begun begin(StreamShard shard) {
        List<Long> positions = bookmarks.positionsOf(shard, plan.settings().lanes());
        ShardTap tap = new ShardTap(plan, shard, Collections.min(positions));
        List<ShardWorker> lanes = IntStream.range(0, positions.size())
                .mapToObj(index -> new ShardWorker(plan, tap, index, positions.get(index)))
                .toList();
        lanes.forEach(turns::add);
        return new Begun(shard, lanes);
    }

    /** Returns whether a shard has ended. Its children begin only once that is stored, so no replay overtakes them. */
    private boolean record() {
        int before = begun.size();
        for (Iterator<Begun> all = begun.values().iterator(); all.hasNext(); ) {
            Begun one = all.next();
            if (one.lanes().stream().allMatch(ShardWorker::isFinished)) {
                bookmarks.finish(one.shard());
                all.remove();
            } else {
                bookmarks.move(
                        one.shard(),
                        one.lanes().stream().map(ShardWorker::position).toList());
            }
        }
        bookmarks.commit(plan.takeGivenUp());
        return begun.size() < before;
    }
}
