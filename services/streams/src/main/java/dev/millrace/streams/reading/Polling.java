package dev.millrace.streams.reading;

import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.activity.StreamActivity;
import dev.millrace.streams.limits.StreamThrottle;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Operation;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import software.amazon.awssdk.services.kinesis.model.GetRecordsRequest;
import software.amazon.awssdk.services.kinesis.model.GetShardIteratorRequest;
import software.amazon.awssdk.services.kinesis.model.GetShardIteratorResponse;

/** GetShardIterator and GetRecords. */
public final class Polling {
    private static final DateTimeFormatter AWS_TIME = DateTimeFormatter.ofPattern(
                    "EEE MMM dd HH:mm:ss 'UTC' yyyy", Locale.US)
            .withZone(ZoneOffset.UTC);

    private final ShardReader reader;
    private final Tokens tokens;
    private final Throttles throttles;
    private final StreamActivities activities;
    private final InstantSource clock;
    private final Executor readThreads;

    public Polling(
            ShardReader reader,
            Tokens tokens,
            Throttles throttles,
            StreamActivities activities,
            InstantSource clock,
            Executor readThreads) {
        this.throttles = throttles;
        this.activities = activities;
        this.reader = reader;
        this.tokens = tokens;
        this.clock = clock;
        this.readThreads = readThreads;
    }

    public GetShardIteratorResponse getShardIterator(StreamArn arn, GetShardIteratorRequest request) {
        StartingPoint point =
                new StartingPoint(request.shardIteratorType(), request.startingSequenceNumber(), request.timestamp());
        long now = clock.millis();
        point.check(now);
        ShardReader.Source source = reader.sourceOf(arn, request.shardId());
        Cursor cursor = reader.start(source, point);
        StreamThrottle throttle = throttles.of(source.stream());
        if (Boolean.TRUE.equals(request.dryRun())) {
            throw throttle.answerDryRun("GetShardIterator", now);
        }
        throttle.admitIterator(source.shard(), now);
        return GetShardIteratorResponse.builder()
                .shardIterator(iterator(cursor))
                .build();
    }

    public Operation<?, ?> getRecords(Constraints constraints) {
        return new Operation<>(
                "GetRecords",
                ShapeReader.decoder(GetRecordsRequest::builder, constraints),
                this::openIterator,
                (call, cursor, request) ->
                        CompletableFuture.supplyAsync(() -> read(call, cursor, request), readThreads));
    }

    private Response read(Call call, Cursor cursor, GetRecordsRequest request) {
        ShardReader.Source source = reader.sourceOf(cursor);
        StreamThrottle throttle = throttles.of(source.stream());
        if (Boolean.TRUE.equals(request.dryRun())) {
            throw throttle.answerDryRun(call.operation(), clock.millis());
        }
        StreamActivity activity = activities.of(source.stream());
        if (!throttle.tryAdmitRead(source.shard(), clock.millis())) {
            activity.throttledRead(cursor.shard());
            throw throttle.readExceeded(source.shard());
        }
        PageLimits limits = new PageLimits(
                Objects.requireNonNullElse(request.limit(), PageLimits.MAX_RECORDS),
                PageLimits.MAX_BYTES,
                call::isMemoryShort);
        return call.reply(out -> {
            ShardReader.PageEnd end = reader.writePage(call.caller(), source, cursor, limits, out);
            throttle.chargeRead(source.shard(), end.bytes(), clock.millis());
            activity.polled(
                    cursor.shard(), end.records(), end.bytes(), end.oldBytes(), end.ageMillis(), clock.millis());
            if (!end.endsShard()) {
                out.name("NextShardIterator").writeString(iterator(end.next()));
            }
        });
    }

    private String iterator(Cursor cursor) {
        return tokens.sign(Tokens.Kind.SHARD_ITERATOR, cursor::writeTo);
    }

    private Cursor openIterator(Caller caller, GetRecordsRequest request) {
        Tokens.Opened<Cursor> opened = tokens.open(
                        Tokens.Kind.SHARD_ITERATOR, unquoted(request.shardIterator()), Cursor::readFrom)
                .filter(iterator -> iterator.content().stream().isInRegionOf(caller))
                .orElseThrow(() -> KinesisErrors.invalidArgument("Invalid ShardIterator."));
        Cursor cursor = opened.content();
        if (request.streamARN() != null && !StreamArn.of(caller, request).equals(cursor.stream())) {
            throw KinesisErrors.invalidArgument("ShardIterator does not belong to " + request.streamARN() + ".");
        }
        long now = clock.millis();
        if (opened.isExpiredAt(now)) {
            throw AwsException.client(
                    "ExpiredIteratorException",
                    "Iterator expired. The iterator was created at time "
                            + AWS_TIME.format(Instant.ofEpochMilli(opened.issuedMillis()))
                            + " while right now it is " + AWS_TIME.format(Instant.ofEpochMilli(now))
                            + " which is further in the future than the tolerated delay of " + Tokens.LIFE_MILLIS
                            + " milliseconds.");
        }
        return cursor;
    }

    /** Shell scripts often pass on the quotes of the CLI's JSON output, and AWS accepts them. */
    private static String unquoted(String iterator) {
        boolean quoted = iterator.length() > 1 && iterator.startsWith("\"") && iterator.endsWith("\"");
        return quoted ? iterator.substring(1, iterator.length() - 1) : iterator;
    }
}
