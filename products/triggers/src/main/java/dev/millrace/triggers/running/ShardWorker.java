package dev.millrace.triggers.running;

import dev.millrace.access.keys.KeyException;
import dev.millrace.base.Reason;
import dev.millrace.delivery.kinesis.SourceStream;
import dev.millrace.delivery.scheduling.FailureKind;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes some of one shard's keys to the function, in order and one batch at a time.
 *
 * <p>It works in turns, each on one thread. Between them it holds no record, so a trigger's memory follows its threads
 * and not its shards.
 */
final class ShardWorker {
    private static final long TURN_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long READ_LIMIT_PAUSE_MILLIS = 200;

    private final Plan plan;
    private final ShardTap tap;
    private final int index;

    // All of its records before this are delivered or given up.
    private volatile LaneReader.Place place;
    private volatile boolean finished;

    private FunctionInvoker courier;
    private @Nullable Gathered gathered;
    private long barredSinceMillis = Rest.NEVER;

    /** A batch that waits for its window. It is counted as it grows, and read again only when it is due. */
    private record Gathered(LaneReader.Place end, int count, long bytes, long firstMillis) {}

    /** What a turn is told from outside. */
    interface Orders {
        boolean stopping();

        /** Records that had arrived by this time are due whatever their age. */
        long flushMillis();
    }

    ShardWorker(Plan plan, ShardTap tap, int index, long position) {
        this.plan = plan;
        this.tap = tap;
        this.index = index;
        this.courier = new FunctionInvoker(plan, tap);
        this.place = new LaneReader.Place(position, 0);
    }

    /** Any thread may ask. After a restart, an aggregate that was begun is delivered whole. */
    long position() {
        return place.position();
    }

    /** Any thread may ask. */
    boolean isFinished() {
        return finished;
    }

    Rest turn(Orders orders) {
        try {
            try {
                Rest rest = work(orders);
                barredSinceMillis = Rest.NEVER;
                return rest;
            } catch (Refusal | KeyException e) {
                if (FailureKind.of(e) == FailureKind.OURS) {
                    excuse();
                    return courier.pause(new Problem("Cannot access the stream", Reason.of(e), true), Rest.NEVER);
                }
                skipExpired();
                return courier.pause(new Problem("Cannot access the stream", Reason.of(e)), Rest.NEVER);
            }
        } catch (CancellationException movedOrStopping) {
            return Rest.until(plan.context().now() + READ_LIMIT_PAUSE_MILLIS);
        } catch (IOException | RuntimeException | Error e) {
            // Anything that got out would end the lane for good.
            Problem problem = Problem.ofOurs(e);
            plan.trace(problem, e);
            excuse();
            return courier.pause(problem, Rest.NEVER);
        }
    }

    private void excuse() {
        barredSinceMillis = Rest.NEVER;
        courier.excuse();
    }

    /** A trigger that may not read must not keep its stream from being trimmed. */
    private void skipExpired() {
        long now = plan.context().now();
        barredSinceMillis = Math.min(barredSinceMillis, now);
        if (now - barredSinceMillis >= FunctionInvoker.GRACE.toMillis()) {
            DataStream stream = stream();
            long kept = plan.logs().positionAt(stream.log(), tap.shard().index(), stream.horizon(now));
            if (kept > place.position()) {
                // Without their keys the records cannot be dealt out to the lanes, so the first lane counts for all.
                if (index == 0) {
                    plan.expire(
                            plan.logs()
                                    .measure(
                                            stream.log(),
                                            tap.shard().index(),
                                            place.position(),
                                            stream.horizon(now),
                                            Long.MAX_VALUE)
                                    .records(),
                            "They expired while the trigger could not access its stream");
                }
                place = new LaneReader.Place(kept, 0);
                gathered = null;
                courier = new FunctionInvoker(plan, tap);
            }
        }
    }

    private DataStream stream() {
        SourceStream source = plan.trigger().input().source();
        return plan.context().catalog().find(source.stream(), source.log()).orElseThrow(CancellationException::new);
    }

    private Rest work(Orders orders) throws IOException {
        DataStream stream = stream();
        plan.requireMayRead();
        StreamShard shard = stream.shards().find(tap.shard().index()).orElseThrow(CancellationException::new);

        Gathered before = gathered;
        boolean due = false;
        if (before != null) {
            LaneReader more = new LaneReader(plan, tap, index, stream, shard, before.end());
            more.fill(orders.flushMillis() != Job.NO_FLUSH);
            if (!isDue(before, more, orders)) {
                return gather(before, more, stream);
            }
            gathered = null;
            due = true;
        }

        LaneReader reader = new LaneReader(plan, tap, index, stream, shard, place);
        for (long start = System.nanoTime(); !orders.stopping(); ) {
            plan.context().ownership().require(plan.trigger().arn().toString());
            reader.fill(orders.flushMillis() != Job.NO_FLUSH);
            moveTo(reader);
            if (reader.count() == 0 && reader.end() != LaneReader.End.NOT_REACHED) {
                return restAtEnd(reader, stream, Rest.NEVER);
            }
            if (reader.end() == LaneReader.End.NOT_REACHED && !reader.fillsBatch(reader.count(), reader.eventBytes())) {
                if (reader.count() > 0) {
                    continue;
                }
            } else {
                Gathered nothing =
                        new Gathered(place, 0, 0, reader.peek(1).get(0).arrivalMillis());
                if (!due && !courier.isUnderWay() && !isDue(nothing, reader, orders)) {
                    return gather(nothing, reader, stream);
                }
                due = false;
                Optional<Rest> pause = courier.advance(reader, stream);
                moveTo(reader);
                if (pause.isPresent()) {
                    return pause.get();
                }
            }
            if (System.nanoTime() - start > TURN_NANOS) {
                break;
            }
        }
        return Rest.NONE;
    }

    private void moveTo(LaneReader reader) {
        place = reader.place();
        plan.activity().filtered(reader.takeFiltered());
    }

    private boolean isDue(Gathered before, LaneReader more, Orders orders) {
        return more.fillsBatch(before.count() + more.count(), before.bytes() + more.eventBytes())
                || more.end() == LaneReader.End.CLOSED
                || plan.windowMillis() == 0
                || before.firstMillis()
                        <= Math.max(orders.flushMillis(), plan.context().now() - plan.windowMillis());
    }

    private Rest gather(Gathered before, LaneReader more, DataStream stream) {
        int count = before.count() + more.count();
        long bytes = before.bytes() + more.eventBytes();
        more.remove(more.count());
        gathered = new Gathered(more.place(), count, bytes, before.firstMillis());
        return restAtEnd(more, stream, before.firstMillis() + plan.windowMillis());
    }

    private Rest restAtEnd(LaneReader reader, DataStream stream, long untilMillis) {
        return switch (reader.end()) {
            case NOT_REACHED -> Rest.NONE;
            case READ_LIMIT -> Rest.until(Math.min(untilMillis, plan.context().now() + READ_LIMIT_PAUSE_MILLIS));
            case TIP ->
                new Rest(
                        untilMillis,
                        plan.context()
                                .store()
                                .logs()
                                .awaitRecords(
                                        stream.log(),
                                        tap.shard().index(),
                                        reader.place().position()),
                        null);
            case SEALED -> new Rest(untilMillis, plan.context().catalog().changeAfter(stream), null);
            case CLOSED -> {
                finished = true;
                yield Rest.FOR_GOOD;
            }
        };
    }
}
