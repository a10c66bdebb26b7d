package dev.millrace.channels;

import dev.millrace.access.Actor;
import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.base.Arn;
import dev.millrace.base.Reason;
import dev.millrace.base.UnusableDestinationException;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Channels;
import dev.millrace.channels.model.Destination;
import dev.millrace.channels.model.PinnedSchema;
import dev.millrace.channels.sinks.ChannelSink;
import dev.millrace.channels.sinks.ObjectSink;
import dev.millrace.channels.sinks.PreparingSink;
import dev.millrace.channels.sinks.TableSink;
import dev.millrace.delivery.engine.Buffering;
import dev.millrace.delivery.engine.Checkpoints;
import dev.millrace.delivery.engine.Delivery;
import dev.millrace.delivery.engine.Drain;
import dev.millrace.delivery.engine.Engine;
import dev.millrace.delivery.engine.Route;
import dev.millrace.delivery.engine.Sink;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.source.Source;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.objects.Buckets;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Refusal;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;

/** Takes one channel through its states, and delivers what its stream takes between its creation and its deletion. */
final class ChannelJob implements Job {
    private static final Logger LOG = LoggerFactory.getLogger(ChannelJob.class);

    private final Context context;
    private final ChannelArn arn;
    private @Nullable Delivery delivery;
    private @Nullable ChannelSink sink;
    private @Nullable Seen seen;

    /** What the last step that delivered went by. */
    private record Seen(long channelVersion, DataStream stream) {}

    /**
     * What the jobs of all channels share.
     *
     * @param longestWait caps each channel's freshness
     * @param slowThreads run the channels whose sinks are slow, so that those hold up only each other
     */
    record Context(
            Engine engine,
            Channels channels,
            BucketAccess buckets,
            Catalogs catalogs,
            Schemas schemas,
            Duration longestWait,
            Executor slowThreads) {}

    ChannelJob(Context context, ChannelArn arn) {
        this.context = context;
        this.arn = arn;
    }

    @Override
    public Progress step(long flushMillis) throws IOException {
        seen = null;
        long version = context.channels().versionOf(arn);
        Channel channel = context.channels().find(arn).orElse(null);
        context.engine().ownership().require(arn.toString());
        if (channel == null) {
            return Progress.DONE;
        }
        long now = context.engine().store().clock().millis();
        boolean due = now >= channel.phase().dueMillis();
        return switch (channel.phase().status()) {
            case CREATING -> create(channel, due, flushMillis);
            case DELETING -> delete(channel, due);
            case FAILED ->
                new Progress(false, "The channel has FAILED: " + channel.phase().reason());
            default -> {
                if (mustChangeThreads(channel)) {
                    yield Progress.MORE;
                }
                DataStream stream = streamOf(channel);
                Route route = new Route(null, bufferingOf(channel), sinkOf(channel));
                seen = new Seen(version, stream);
                yield new Progress(deliveryOf(channel).step(feedOf(stream, channel), route, flushMillis), null);
            }
        };
    }

    @Override
    public boolean isIdle(long nowMillis) {
        return seen != null
                && delivery != null
                && delivery.isIdle(nowMillis)
                && seen.channelVersion() == context.channels().versionOf(arn)
                && context.engine().catalog().find(seen.stream().arn()).equals(Optional.of(seen.stream()));
    }

    /** If the job comes back, the destination may have worked meanwhile, so how long it had been failing is forgotten. */
    @Override
    public Executor threadsForNextStep(Executor lane) {
        return sink != null && sink.isSlow() ? context.slowThreads() : lane;
    }

    /** A step that makes the sink has begun on the lane's threads. */
    private boolean mustChangeThreads(Channel channel) throws IOException {
        return sink == null && sinkOf(channel).isSlow();
    }

    @Override
    public void retire() {
        if (delivery != null) {
            delivery.close();
            delivery = null;
        }
    }

    /** Records wait from the create call on. They expire as they would if an ACTIVE channel's destination were away. */
    private Progress create(Channel channel, boolean due, long flushMillis) throws IOException {
        Checkpoints checkpoints = context.engine().checkpoints();
        DataStream stream = streamOf(channel);
        Source feed = feedOf(stream, channel);
        if (!checkpoints.exists(channel.source().key(), arn.uuid())) {
            // Version 1 of the channel's format stored no checkpoint before ACTIVE.
            changeWhileCreating((current, transaction) -> {
                checkpoints.startAtTime(
                        channel.source().key(),
                        new StreamLogSource(context.engine().store().logs(), stream),
                        current.definition().createdMillis(),
                        arn.uuid(),
                        transaction);
                return current;
            });
            return Progress.MORE;
        }
        if (!due) {
            return flushMillis != NO_FLUSH
                            && checkpoints.hasRecordsWaiting(channel.source().key(), arn.uuid(), feed)
                    ? Progress.waiting("The channel is CREATING")
                    : Progress.DONE;
        }
        try {
            prepare(channel);
        } catch (UnusableDestinationException e) {
            fail(channel, feed, Reason.of(e));
            return Progress.MORE;
        } catch (IOException | RuntimeException e) {
            changeWhileCreating((current, transaction) -> current.with(new Channel.Phase(
                    ChannelStatus.CREATING,
                    current.phase().dueMillis(),
                    Reason.of(e).summary())));
            deliveryOf(channel).noteFailure(feed, bufferingOf(channel), e);
            throw e;
        }
        changeWhileCreating((current, transaction) -> current.with(Channel.Phase.ACTIVE));
        return Progress.MORE;
    }

    private void prepare(Channel channel) throws IOException {
        String schema = channel.definition().input().schemaArn();
        try {
            if (schema != null && channel.definition().destination().table() != null) {
                roleOf(channel).require(Permission.on("glue:GetSchemaVersion", Arn.parse(schema)));
            }
            sinkOf(channel).prepare();
        } catch (Refusal e) {
            throw new UnusableDestinationException(e.reason().summary());
        }
    }

    private void changeWhileCreating(BiFunction<Channel, Transaction, Channel> change) {
        update((current, transaction) ->
                current.phase().status() == ChannelStatus.CREATING ? change.apply(current, transaction) : current);
    }

    private void update(BiFunction<Channel, Transaction, Channel> change) {
        context.channels().update(arn, (current, transaction) -> {
            context.engine().ownership().claim(arn.toString(), transaction);
            return change.apply(current, transaction);
        });
    }

    private void fail(Channel channel, Source feed, Reason reason) {
        LOG.error("{} has FAILED: {}", channel.jobName(), reason);
        deliveryOf(channel).dropAll(feed, "The channel could not be created");
        update((current, transaction) -> {
            context.engine().checkpoints().delete(current.source().key(), arn.uuid(), transaction);
            return current.phase().status() == ChannelStatus.DELETING
                    ? current
                    : current.with(new Channel.Phase(ChannelStatus.FAILED, 0, reason.summary()));
        });
    }

    private Progress delete(Channel channel, boolean due) throws IOException {
        if (context.engine().checkpoints().exists(channel.source().key(), arn.uuid()) && !drain(channel)) {
            return Progress.MORE;
        }
        if (due) {
            context.engine().store().state().update(transaction -> {
                context.engine().ownership().claim(arn.toString(), transaction);
                context.channels().remove(arn, transaction);
            });
        }
        return Progress.DONE;
    }

    /** Returns true once nothing is left of what was acknowledged before the delete call. */
    private boolean drain(Channel channel) throws IOException {
        Source feed = feedOf(streamOf(channel), channel);
        try {
            if (mustChangeThreads(channel)) {
                return false;
            }
            Sink last = channel.phase().neverActive() ? new PreparingSink(sinkOf(channel)) : sinkOf(channel);
            return deliveryOf(channel)
                    .drain(Drain.Cause.DELIVERY_DELETED)
                    .step(() -> Optional.of(feed), new Route(null, bufferingOf(channel), last));
        } catch (UnusableDestinationException noSchema) {
            fail(channel, feed, Reason.of(noSchema));
            return true;
        }
    }

    private Buffering bufferingOf(Channel channel) {
        long waitMillis = Math.min(
                context.longestWait().toMillis(),
                TimeUnit.SECONDS.toMillis(channel.options().freshnessSeconds()));
        return new Buffering(context.engine().batchBytes(), waitMillis, false);
    }

    private Delivery deliveryOf(Channel channel) {
        if (delivery == null) {
            delivery = new Delivery(context.engine(), channel.source().key(), arn.uuid(), channel.jobName());
        }
        return delivery;
    }

    /** An old view only delays records, and a flush has caught up before it comes here. */
    private DataStream streamOf(Channel channel) {
        Catalog catalog = context.engine().catalog();
        return catalog.find(channel.source().stream()).orElseGet(() -> catalog.require(channel.source().stream()));
    }

    private Source feedOf(DataStream stream, Channel channel) {
        return new StreamLogSource(context.engine().store().logsReadBy(roleOf(channel)), stream);
    }

    private Actor roleOf(Channel channel) {
        return context.engine().access().ofRole(channel.definition().roleArn(), arn.scope());
    }

    private ChannelSink sinkOf(Channel channel) throws IOException {
        if (sink == null) {
            sink = newSink(channel);
        }
        return sink;
    }

    private ChannelSink newSink(Channel channel) throws IOException {
        Actor role = roleOf(channel);
        Buckets buckets = context.buckets().as(role);
        Destination.ObjectTarget objects = channel.definition().destination().objects();
        if (objects != null) {
            return new ObjectSink(buckets, channel, objects);
        }
        PinnedSchema schema = context.channels()
                .schemaOf(arn)
                .orElseThrow(() -> new UnusableDestinationException(
                        "The schema " + channel.definition().input().schemaArn()
                                + " does not exist, or has no version that is available"));
        return new TableSink(
                context.catalogs(), buckets, role, context.engine().scratch(), context.schemas(), channel, schema);
    }
}
