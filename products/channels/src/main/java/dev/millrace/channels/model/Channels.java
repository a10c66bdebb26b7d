package dev.millrace.channels.model;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.source.Source;
import dev.millrace.store.Logs;
import dev.millrace.store.State;
import dev.millrace.store.Store;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Tagged;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.kinesis.model.ChannelDestinationType;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;

/** The channels of every account and region, in {@link State}. A stream has at most one of each destination type. */
public final class Channels implements Dependents {
    private final State state;
    private final Logs logs;
    private final InstantSource clock;
    private final Checkpoints checkpoints;

    private final Values<Channel> byId;
    private final Values<ChannelArn> byName;
    private final Values<ChannelArn> byStream;
    private final Values<PinnedSchema> schemas;

    public Channels(Store store, Checkpoints checkpoints) {
        this.state = store.state();
        this.logs = store.logs();
        this.clock = store.clock();
        this.checkpoints = checkpoints;
        byId = new Values<>(state, "channels/", new ValueFormat<>(Channel.class, 2));
        byName = new Values<>(state, "channel-names/", new ValueFormat<>(ChannelArn.class, 1));
        byStream = new Values<>(state, "channel-slots/", new ValueFormat<>(ChannelArn.class, 1));
        schemas = new Values<>(state, "channel-schemas/", new ValueFormat<>(PinnedSchema.class, 1));
    }

    /** Answers from this node's view, without blocking. */
    public Optional<Channel> find(ChannelArn arn) {
        return byId.get(arn.key());
    }

    /** Changes whenever the channel does. */
    public long versionOf(ChannelArn arn) {
        return byId.versionOf(arn.key());
    }

    public Channel require(ChannelArn arn) {
        state.catchUp();
        return find(arn).orElseThrow(arn::notFound);
    }

    public Optional<PinnedSchema> schemaOf(ChannelArn arn) {
        return schemas.get(arn.key());
    }

    /** Returns every channel in this node's view, without blocking. */
    public List<ChannelArn> all() {
        return byId.keys("").stream()
                .map(key -> key.split("/", 3))
                .map(parts -> new ChannelArn(new Scope(parts[0], parts[1]), parts[2]))
                .toList();
    }

    /** Returns a scope's channels in the order of their names. */
    public Stream<Channel> list(Scope scope) {
        state.catchUp();
        return byName.all(scope.key()).flatMap(arn -> find(arn).stream());
    }

    /** Adds a channel that starts at its stream's tip. The transaction must be conditional on that stream. It may block. */
    public void add(Channel channel, DataStream stream, @Nullable PinnedSchema schema, Transaction transaction) {
        if (byName.read(nameKey(channel), transaction).isPresent()) {
            throw KinesisErrors.inUse("Channel " + channel.definition().name() + " under account "
                    + channel.arn().scope().account() + " already exists.");
        }
        if (byStream.read(slotKey(channel), transaction).isPresent()) {
            throw KinesisErrors.limitExceeded(
                    "This request exceeds the limit on the number of channels with destination type "
                            + channel.definition().destination().type() + " that can be associated with stream "
                            + channel.source().stream() + ". Limit: 1.");
        }
        byId.put(channel.arn().key(), channel, transaction);
        byName.put(nameKey(channel), channel.arn(), transaction);
        byStream.put(slotKey(channel), channel.arn(), transaction);
        Source source = new StreamLogSource(logs, stream);
        checkpoints.startAtTip(channel.source().key(), source, channel.arn().uuid(), transaction);
        if (schema != null) {
            schemas.put(channel.arn().key(), schema, transaction);
        }
    }

    /** Changes a channel, and returns the result. Losing a race reruns {@code change}. */
    public Channel update(ChannelArn arn, BiFunction<Channel, Transaction, Channel> change) {
        return state.transact(transaction -> {
            Channel current = byId.read(arn.key(), transaction).orElseThrow(arn::notFound);
            Channel changed = change.apply(current, transaction);
            if (!changed.equals(current)) {
                byId.put(arn.key(), changed, transaction);
            }
            return changed;
        });
    }

    public void remove(ChannelArn arn, Transaction transaction) {
        byId.read(arn.key(), transaction).ifPresent(channel -> {
            byId.delete(arn.key(), transaction);
            byName.delete(nameKey(channel), transaction);
            byStream.delete(slotKey(channel), transaction);
            schemas.delete(arn.key(), transaction);
            checkpoints.delete(channel.source().key(), arn.uuid(), transaction);
        });
    }

    @Override
    public int channelCount(DataStream stream) {
        return byStream.keys(StreamReference.of(stream).key()).size();
    }

    @Override
    public int channelCount(Scope scope) {
        return byId.keys(scope.key()).size();
    }

    @Override
    public void requireNone(DataStream stream, String action, Transaction transaction) {
        for (ChannelDestinationType type : ChannelDestinationType.knownValues()) {
            byStream.read(StreamReference.of(stream).key() + type, transaction).ifPresent(channel -> {
                throw KinesisErrors.inUse("Stream " + stream.arn().inAccount() + " cannot " + action
                        + " while it has a channel. Delete " + channel + " first.");
            });
        }
    }

    @Override
    public Optional<Tagged> locate(Caller caller, String arn) {
        return ChannelArn.isOne(arn) ? Optional.of(tagged(ChannelArn.parse(caller, arn))) : Optional.empty();
    }

    private Tagged tagged(ChannelArn arn) {
        return new Tagged(
                arn.arn(),
                () -> require(arn).tags(),
                change -> update(arn, (channel, transaction) -> {
                    ChannelStatus status = channel.phase().status();
                    if (status == ChannelStatus.CREATING || status == ChannelStatus.DELETING) {
                        throw channel.notActive(clock.millis());
                    }
                    return channel.withTags(change.applyTo(channel.tags()));
                }));
    }

    @Override
    public Optional<SortedMap<String, String>> findTags(Arn arn) {
        return ChannelArn.isOne(arn.toString())
                ? find(ChannelArn.parse(arn.toString())).map(Channel::tags)
                : Optional.empty();
    }

    private static String nameKey(Channel channel) {
        return channel.arn().scope().key() + channel.definition().name();
    }

    private static String slotKey(Channel channel) {
        return channel.source().key() + channel.definition().destination().type();
    }
}
