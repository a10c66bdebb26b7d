package dev.millrace.streams.writing;

import dev.millrace.access.Access;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.Keys;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.activity.Written;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.faults.FaultRule;
import dev.millrace.streams.faults.Faults;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.codec.Output;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Operation;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;

/** PutRecord and PutRecords. */
public final class Puts {
    private final Catalog catalog;
    private final Appender appender;
    private final Throttles throttles;
    private final Faults faults;
    private final StreamActivities activities;
    private final Access access;
    private final Keys keys;
    private final InstantSource clock;

    private record Stored(List<Outcome> outcomes, boolean encrypted) {}

    public Puts(
            Catalog catalog,
            Appender appender,
            Throttles throttles,
            Faults faults,
            StreamActivities activities,
            Access access,
            EncryptingStore encryptingStore) {
        this.catalog = catalog;
        this.appender = appender;
        this.throttles = throttles;
        this.faults = faults;
        this.activities = activities;
        this.access = access;
        this.keys = encryptingStore.keys();
        this.clock = encryptingStore.clock();
    }

    public Operation<?, ?> putRecord(Constraints constraints) {
        return new Operation<>(
                "PutRecord",
                new PutDecoder(constraints)::decodeSingle,
                Put::locate,
                (call, arn, put) -> store(call.caller(), arn, put, false, call.eventLoop())
                        .thenApply(stored -> call.reply(singleReply(stored))));
    }

    public Operation<?, ?> putRecords(Constraints constraints) {
        return new Operation<>(
                "PutRecords",
                new PutDecoder(constraints)::decodeBatch,
                Put::locate,
                (call, arn, put) -> store(call.caller(), arn, put, true, call.eventLoop())
                        .thenApply(stored -> batchReply(call, stored)));
    }

    /**
     * Runs a PutRecord in JSON that did not come through the Kinesis protocol. It checks the caller's permission
     * itself.
     */
    public CompletionStage<Members> putRecordFor(
            Caller caller, ByteBuf body, Constraints constraints, Executor eventLoop) {
        Put put = Encoding.JSON.decode(body, new PutDecoder(constraints)::decodeSingle);
        StreamArn arn = Put.locate(caller, put);
        access.require(caller, Permission.on("kinesis:PutRecord", arn.arn()));
        return store(caller, arn, put, false, eventLoop).thenApply(Puts::singleReply);
    }

    private CompletionStage<Stored> store(Caller caller, StreamArn arn, Put put, boolean batch, Executor eventLoop) {
        return catalog.findServing(arn).thenCompose(found -> {
            DataStream stream = found.orElseThrow(() -> KinesisErrors.streamNotFound(arn));
            PutChecks.check(stream, put, batch);
            if (put.dryRun()) {
                throw throttles.of(stream).answerDryRun(batch ? "PutRecords" : "PutRecord", clock.millis());
            }
            List<Outcome> outcomes = new ArrayList<>(put.items().size());
            for (Put.Item item : put.items()) {
                outcomes.add(new Outcome(
                        item, batch ? faults.drawForEntry(FaultRule.KINESIS, "PutRecords", arn.name()) : null));
            }
            StreamSettings.Encryption encryption = stream.settings().encryption();
            CompletionStage<Void> appended = encryption == null
                    ? appender.append(stream, null, outcomes, eventLoop)
                    : keys.find(new KeyName(arn.scope(), encryption.keyId())).thenCompose(key -> {
                        key.requireUsableBy(access.of(caller), "kms:GenerateDataKey");
                        return appender.append(stream, key, outcomes, eventLoop);
                    });
            return appended.whenComplete((done, failure) -> {
                        // The failure of a PutRecord is counted as the failure of its call.
                        if (failure == null || (batch && StreamActivities.refusalIn(failure) == Written.Fate.FAILED)) {
                            activities.of(stream).wrote(stream, outcomes, batch, clock.millis());
                        }
                    })
                    .thenApply(done -> new Stored(outcomes, encryption != null));
        });
    }

    private static Members singleReply(Stored stored) {
        Outcome outcome = stored.outcomes().get(0);
        AwsException error = outcome.error();
        if (error != null) {
            throw error;
        }
        return out -> {
            outcome.writeTo(out);
            writeEncryption(stored, out);
        };
    }

    private static Response batchReply(Call call, Stored stored) {
        List<Outcome> outcomes = stored.outcomes();
        return call.reply(out -> {
            out.name("FailedRecordCount")
                    .writeLong(outcomes.stream()
                            .filter(outcome -> outcome.error() != null)
                            .count());
            out.name("Records").beginList();
            for (Outcome outcome : outcomes) {
                out.beginStructure();
                outcome.writeTo(out);
                out.endStructure();
            }
            out.endList();
            writeEncryption(stored, out);
        });
    }

    private static void writeEncryption(Stored stored, Output out) throws IOException {
        if (stored.encrypted()) {
            out.name("EncryptionType").writeString("KMS");
        }
    }
}
