package dev.millrace.streams.writing;

import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.faults.Faults;
import dev.millrace.streams.limits.Throttles;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Operation;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** PutRecord and PutRecords. */
public final class Puts {
    private final Catalog catalog;
    private final Appender appender;
    private final Throttles throttles;
    private final Faults faults;
    private final InstantSource clock;

    public Puts(Catalog catalog, Appender appender, Throttles throttles, Faults faults, InstantSource clock) {
        this.catalog = catalog;
        this.appender = appender;
        this.throttles = throttles;
        this.faults = faults;
        this.clock = clock;
    }

    public Operation<?, ?> putRecord(Constraints constraints) {
        return new Operation<>(
                "PutRecord",
                new PutDecoder(constraints)::decodeSingle,
                Put::locate,
                (call, arn, put) ->
                        store(call, arn, put, false).thenApply(outcomes -> singleReply(call, outcomes.get(0))));
    }

    public Operation<?, ?> putRecords(Constraints constraints) {
        return new Operation<>(
                "PutRecords",
                new PutDecoder(constraints)::decodeBatch,
                Put::locate,
                (call, arn, put) -> store(call, arn, put, true).thenApply(outcomes -> batchReply(call, outcomes)));
    }

    private CompletionStage<List<Outcome>> store(Call call, StreamArn arn, Put put, boolean batch) {
        return catalog.findServing(arn).thenCompose(found -> {
            DataStream stream = found.orElseThrow(() -> KinesisErrors.streamNotFound(arn));
            PutChecks.check(stream, put, batch);
            if (put.dryRun()) {
                throw throttles.of(stream).answerDryRun(call.operation(), clock.millis());
            }
            List<Outcome> outcomes = new ArrayList<>(put.items().size());
            for (Put.Item item : put.items()) {
                outcomes.add(new Outcome(item, batch ? faults.drawForEntry(arn) : null));
            }
            return appender.append(stream, outcomes, call.eventLoop()).thenApply(done -> outcomes);
        });
    }

    private static Response singleReply(Call call, Outcome outcome) {
        AwsException error = outcome.error();
        if (error != null) {
            throw error;
        }
        return call.reply(outcome::writeTo);
    }

    private static Response batchReply(Call call, List<Outcome> outcomes) {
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
        });
    }
}
