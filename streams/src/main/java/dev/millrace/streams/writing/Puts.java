package dev.millrace.streams.writing;

import dev.millrace.store.Entry;
import dev.millrace.store.Logs;
import dev.millrace.store.Receipt;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.sharding.HashKey;
import dev.millrace.streams.sharding.ShardIds;
import dev.millrace.streams.sharding.StreamShard;
import dev.millrace.wire.codec.Output;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Operation;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** PutRecord and PutRecords. */
public final class Puts {
    private static final Output.Name SHARD_ID = new Output.Name("ShardId");
    private static final Output.Name SEQUENCE_NUMBER = new Output.Name("SequenceNumber");

    private final Catalog catalog;
    private final Logs logs;
    private final PutDecoder decoder;

    private record Stored(List<StreamShard> shards, Receipt receipt) {
        void writeTo(Output out, int index) throws IOException {
            StreamShard shard = shards.get(index);
            out.name(SEQUENCE_NUMBER)
                    .writePlainAscii(shard.numberAt(receipt.positions()[index], receipt.arrivalMillis())
                            .ascii());
            out.name(SHARD_ID).writePlainAscii(ShardIds.ascii(shard.index()));
        }
    }

    public Puts(Catalog catalog, Logs logs, Constraints constraints) {
        this.catalog = catalog;
        this.logs = logs;
        this.decoder = new PutDecoder(constraints);
    }

    public Operation<?, ?> putRecord() {
        return new Operation<>(
                "PutRecord",
                decoder::decodeSingle,
                Put::locate,
                (call, arn, put) -> store(call, arn, put, false)
                        .thenApplyAsync(stored -> call.reply(out -> stored.writeTo(out, 0)), call.eventLoop()));
    }

    public Operation<?, ?> putRecords() {
        return new Operation<>(
                "PutRecords",
                decoder::decodeBatch,
                Put::locate,
                (call, arn, put) -> store(call, arn, put, true)
                        .thenApplyAsync(stored -> call.reply(out -> writeBatchReply(out, stored)), call.eventLoop()));
    }

    private CompletionStage<Stored> store(Call call, StreamArn arn, Put put, boolean batch) {
        return catalog.findServing(arn).thenCompose(found -> {
            DataStream stream = found.orElseThrow(() -> KinesisErrors.streamNotFound(arn));
            PutChecks.check(stream, put, batch);
            if (put.dryRun()) {
                throw KinesisErrors.dryRunPassed(call.operation());
            }
            HashKey.Hasher hasher = new HashKey.Hasher();
            List<StreamShard> shards = new ArrayList<>(put.items().size());
            List<Entry> entries = new ArrayList<>(put.items().size());
            for (Put.Item item : put.items()) {
                String explicit = item.explicitHashKey();
                StreamShard shard = stream.shards()
                        .owner(explicit == null ? hasher.hash(item.key()) : HashKey.of(new BigInteger(explicit)));
                shards.add(shard);
                entries.add(new Entry(shard.index(), item.key(), item.data()));
            }
            return logs.append(stream.log(), Logs.NO_DATA_KEY, entries)
                    .thenApply(receipt -> new Stored(shards, receipt));
        });
    }

    private static void writeBatchReply(Output out, Stored stored) throws IOException {
        out.name("FailedRecordCount").writeLong(0);
        out.name("Records").beginList();
        for (int index = 0; index < stored.shards().size(); index++) {
            out.beginStructure();
            stored.writeTo(out, index);
            out.endStructure();
        }
        out.endList();
    }
}
