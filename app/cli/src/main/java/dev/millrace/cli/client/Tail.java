package dev.millrace.cli.client;

import dev.millrace.base.Futures;
import dev.millrace.base.Threads;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import software.amazon.awssdk.services.kinesis.model.GetRecordsResponse;
import software.amazon.awssdk.services.kinesis.model.ListShardsResponse;
import software.amazon.awssdk.services.kinesis.model.Shard;

/** Polls every shard of a stream, parents before children, so that each key's records come in order across reshards. */
public final class Tail {
    private static final int THREADS = 8;
    // All pollers of a shard share five calls a second, and most of those should be left to its real consumers.
    private static final long BEHIND_PAUSE_MILLIS = 250;
    private static final long TIP_PAUSE_MILLIS = 1000;

    private final Connection connection;
    private final StreamName stream;
    private final Start start;
    private final boolean follows;
    private final Printer printer;
    private final InstantSource clock;
    private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(THREADS, Threads.named("tail"));
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    // Guarded by this.
    private final Lineage lineage = new Lineage();
    private int reading;

    /** Unless it {@code follows}, it ends once each shard is read to its tip. */
    public Tail(
            Connection connection,
            StreamName stream,
            Start start,
            boolean follows,
            Printer printer,
            InstantSource clock) {
        this.connection = connection;
        this.stream = stream;
        this.start = start;
        this.follows = follows;
        this.printer = printer;
        this.clock = clock;
    }

    /** Runs until the tail ends or fails. Every record that is put after {@code onReady} has run will be printed. */
    public void run(Runnable onReady) {
        try {
            synchronized (this) {
                List<Shard> listed = listShards();
                lineage.learn(listed);
                if (start.equals(Start.LATEST)) {
                    listed.stream().filter(Lineage::isClosed).forEach(lineage::finish);
                }
                beginReady(start);
            }
            onReady.run();
            Futures.await(ended);
        } finally {
            threads.shutdownNow();
        }
    }

    private void beginReady(Start from) {
        for (Shard shard : lineage.takeReady()) {
            reading++;
            schedule(new ShardCursor(connection, stream, shard, from, clock.instant()), 0);
        }
        if (reading == 0) {
            ended.complete(null);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task reports its own failures.
    private void schedule(ShardCursor cursor, long pauseMillis) {
        threads.schedule(
                () -> {
                    try {
                        poll(cursor);
                    } catch (RuntimeException | Error e) {
                        ended.completeExceptionally(e);
                    }
                },
                pauseMillis,
                TimeUnit.MILLISECONDS);
    }

    private void poll(ShardCursor cursor) {
        GetRecordsResponse page = cursor.next();
        boolean atTip = page.millisBehindLatest() == null ? page.records().isEmpty() : page.millisBehindLatest() == 0;
        if (!printer.print(cursor.shard(), page.records())) {
            ended.complete(null);
        } else if (cursor.isAtEnd() || (atTip && !follows && !Lineage.isClosed(cursor.shard()))) {
            leave(cursor);
        } else {
            schedule(cursor, atTip ? TIP_PAUSE_MILLIS : BEHIND_PAUSE_MILLIS);
        }
    }

    private synchronized void leave(ShardCursor cursor) {
        reading--;
        if (cursor.isAtEnd()) {
            lineage.finish(cursor.shard());
            if (!lineage.knowsChildrenOf(cursor.shard())) {
                lineage.learn(listShards());
            }
        }
        beginReady(start.equals(Start.LATEST) ? Start.OLDEST : start);
    }

    private List<Shard> listShards() {
        ListShardsResponse page = connection.call(kinesis ->
                kinesis.listShards(request -> request.streamName(stream.name()).streamARN(stream.arn())));
        List<Shard> shards = new ArrayList<>(page.shards());
        while (page.nextToken() != null) {
            String token = page.nextToken();
            page = connection.call(kinesis -> kinesis.listShards(request -> request.nextToken(token)));
            shards.addAll(page.shards());
        }
        if (shards.isEmpty()) {
            throw new ClientException(connection.settings().endpoint() + " lists no shards of " + stream.text());
        }
        return shards;
    }
}
