package dev.millrace.firehose.sources;

import static java.util.Objects.requireNonNull;

import dev.millrace.access.Access;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.kinesis.ReadLimitCharger;
import dev.millrace.delivery.kinesis.StreamLogSource;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.delivery.source.Source;
import dev.millrace.delivery.source.SourceShard;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.model.SourceSettings;
import dev.millrace.store.Extent;
import dev.millrace.store.Logs;
import dev.millrace.store.Transaction;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;
import software.amazon.awssdk.services.kinesis.model.StreamStatus;

/** A Kinesis stream, read from its tip on. If {@code limited}, reads count against the stream's shared read limit. */
public record KinesisSource(
        Catalog catalog,
        EncryptingStore store,
        Access access,
        Checkpoints checkpoints,
        Throttles throttles,
        StreamActivities activities,
        boolean limited)
        implements SourceType {
    private static final Logger LOG = LoggerFactory.getLogger(KinesisSource.class);

    @Override
    public String name() {
        return "KinesisStream";
    }

    @Override
    public DeliveryStream.Input inputOf(FirehoseArn stream, Settings settings) {
        String sourceArn = settings.as(SourceSettings.Kinesis.class).kinesisStreamArn();
        FirehoseErrors.require(
                !sourceArn.isEmpty(),
                "KinesisStreamSourceConfiguration is required when DeliveryStreamType is KinesisStreamAsSource.");
        DataStream source;
        try {
            StreamArn arn = StreamArn.of(new Caller(stream.scope()), null, sourceArn);
            FirehoseErrors.require(arn.scope().equals(stream.scope()), "The stream " + arn + " is another account's.");
            source = catalog.require(arn);
            source.requireServing();
        } catch (AwsException e) {
            throw FirehoseErrors.invalid(e.getMessage());
        }
        return new DeliveryStream.Input(
                DeliveryStreamType.KINESIS_STREAM_AS_SOURCE, settings, StreamReference.of(source));
    }

    @Override
    public void start(DeliveryStream stream, UUID delivery, Transaction transaction) {
        StreamReference source = requireNonNull(stream.input().stream());
        find(source)
                .ifPresentOrElse(
                        found -> checkpoints.startAtTip(source.key(), found, delivery, transaction),
                        () -> checkpoints.startAtBeginning(source.key(), delivery, transaction));
    }

    @Override
    public boolean mayHaveWaiting(DeliveryStream stream, UUID delivery) {
        StreamReference source = requireNonNull(stream.input().stream());
        return checkpoints.hasRecordsWaiting(
                source.key(), delivery, find(source).orElse(null));
    }

    @Override
    public SourceReader newReader(DeliveryStream stream, boolean forBackup) {
        return new StreamReader(stream, forBackup);
    }

    /** Whether the stream no longer serves data, by the latest description. It may block. */
    public boolean isDeleted(StreamReference source) {
        return catalog.findLatest(source.stream())
                .filter(found -> found.log().equals(source.log()) && found.servesData())
                .isEmpty();
    }

    /** Returns the stream that has taken the name of a deleted source, if one has. */
    public Optional<StreamReference> successorOf(StreamReference source) {
        return catalog.find(source.stream())
                .filter(DataStream::servesData)
                .map(StreamReference::of)
                .filter(found -> !found.equals(source));
    }

    private Optional<Source> find(StreamReference source) {
        return catalog.find(source.stream(), source.log()).map(found -> new StreamLogSource(store.logs(), found));
    }

    private final class StreamReader implements SourceReader {
        private final ReadLimitCharger polls = new ReadLimitCharger(throttles);
        private final FirehoseArn arn;
        private final StreamReference source;
        private final Logs logs;
        private final boolean forBackup;

        // The latest description under the source's name, which may be of a later stream.
        private Optional<DataStream> seen = Optional.empty();
        private boolean loggedDeletion;

        StreamReader(DeliveryStream stream, boolean forBackup) {
            this.arn = stream.arn();
            this.source = requireNonNull(stream.input().stream());
            this.logs = store.logsReadBy(access.ofRole(stream.input().kinesis().roleArn(), arn.scope()));
            this.forBackup = forBackup;
        }

        @Override
        public Optional<Source> source(boolean flushing) {
            seen = catalog.find(source.stream()).filter(this::isSource).or(() -> catalog.findLatest(source.stream()));
            DataStream stream = seen.filter(this::isSource).orElse(null);
            if (stream == null) {
                if (!loggedDeletion) {
                    LOG.error("delivery={} Kinesis.ResourceNotFound: its source {} was deleted", arn, source.stream());
                    loggedDeletion = true;
                }
                return Optional.empty();
            }

            long now = store.clock().millis();
            if (limited) {
                polls.pollIfDue(stream, now);
            }
            return Optional.of(new StreamLogSource(logs, stream) {
                /** A flush is charged against the read limit too, but is never held back by it. */
                @Override
                public Extent poll(SourceShard shard, long position, long maxBytes) {
                    if (!limited) {
                        return super.poll(shard, position, maxBytes);
                    }
                    StreamShard polled = stream.shards().find(shard.index()).orElseThrow();
                    long allowed = polls.allowance(stream, polled, now);
                    if (allowed <= 0 && !flushing) {
                        return new Extent(position, 0, 0, Long.MAX_VALUE, Extent.Bound.TIME);
                    }
                    Extent found = super.poll(shard, position, flushing ? maxBytes : Math.min(maxBytes, allowed));
                    polls.charge(stream, polled, found.bytes(), now);
                    return found;
                }

                @Override
                public void noteTaken(int shard, long records, long bytes) {
                    // On AWS, a Firehose stream and its backup count as one reader.
                    if (!forBackup) {
                        activities.of(stream).readInside(shard, records, bytes, now);
                    }
                }
            });
        }

        @Override
        public boolean isUnchanged(long nowMillis) {
            if (limited) {
                seen.filter(this::isSource).ifPresent(stream -> polls.pollIfDue(stream, nowMillis));
            }
            return catalog.find(source.stream()).equals(seen);
        }

        @Override
        public boolean isBeingDeleted() {
            return seen.filter(stream -> isSource(stream) && stream.status() == StreamStatus.DELETING)
                    .isPresent();
        }

        private boolean isSource(DataStream stream) {
            return stream.log().equals(source.log());
        }
    }
}
