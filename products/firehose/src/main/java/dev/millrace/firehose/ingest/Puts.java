package dev.millrace.firehose.ingest;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.KeyName;
import dev.millrace.base.metrics.Volume;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.delivery.activity.PutActivity;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.store.Entry;
import dev.millrace.store.Receipt;
import dev.millrace.streams.faults.Faults;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Output;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Operation;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** PutRecord and PutRecordBatch. A record is acknowledged once it is durable in the stream's log. */
public record Puts(
        DeliveryStreams streams,
        EncryptingStore store,
        PutRates rates,
        Faults faults,
        DeliveryActivities activities,
        FirehoseSettings settings,
        Constraints constraints) {
    public static final String SERVICE = "firehose";
    public static final Set<String> OPERATIONS = Set.of("PutRecord", "PutRecordBatch");

    private static final int MAX_BATCH_BYTES = 4 << 20;
    private static final Output.Name RECORD_ID = new Output.Name("RecordId");

    /** The error or the log position of each record of a call, by its index in the request. */
    private static final class Outcomes {
        final byte[] id;
        final boolean encrypted;
        final @Nullable AwsException[] errors;
        final long[] positions;

        Outcomes(DeliveryStream stream, int count) {
            // A record's id is the stream's id followed by the record's position, both in hexadecimal.
            id = (stream.id().toString().replace("-", "") + "0".repeat(16)).getBytes(US_ASCII);
            encrypted = stream.key() != null;
            errors = new AwsException[count];
            positions = new long[count];
        }

        void writeId(int index, Output out) throws IOException {
            for (int digit = 0; digit < 16; digit++) {
                id[id.length - 1 - digit] =
                        (byte) Character.forDigit((int) (positions[index] >>> (4 * digit)) & 0xf, 16);
            }
            out.name(RECORD_ID).writePlainAscii(id);
        }
    }

    public Operation<?, ?> putRecord() {
        return operation("PutRecord", false);
    }

    public Operation<?, ?> putRecordBatch() {
        return operation("PutRecordBatch", true);
    }

    private Operation<PutDecoder.Put, FirehoseArn> operation(String name, boolean batch) {
        PutDecoder decoder = new PutDecoder(constraints);
        return new Operation<>(
                name,
                in -> decoder.decode(in, batch),
                (caller, put) -> new FirehoseArn(caller.scope(), put.name()),
                (call, arn, put) -> put(call, arn, put.entries(), batch)
                        .thenApply(outcomes -> batch ? batchReply(call, outcomes) : singleReply(call, outcomes)));
    }

    private CompletionStage<Outcomes> put(Call call, FirehoseArn arn, List<Entry> entries, boolean batch) {
        FirehoseErrors.require(
                entries.stream().mapToLong(Entry::size).sum() <= MAX_BATCH_BYTES, "Records size exceeds 4 MB limit");
        long begun = System.nanoTime();
        return streams.findServing(arn).thenCompose(found -> {
            DeliveryStream stream = found.orElseThrow(arn::notFound);
            requireAcceptsPuts(stream);
            PutActivity activity = activities.of(stream.id()).puts(batch);
            return completedFuture(stream)
                    .thenCompose(open -> admitAndStore(call, open, entries, batch, activity))
                    .whenComplete((outcomes, failure) -> activity.timing().addSince(begun));
        });
    }

    private CompletionStage<Outcomes> admitAndStore(
            Call call, DeliveryStream stream, List<Entry> entries, boolean batch, PutActivity activity) {
        Outcomes outcomes = new Outcomes(stream, entries.size());
        int[] admitted = admit(stream.arn(), entries, batch, outcomes, activity);
        if (admitted.length == 0) {
            return completedFuture(outcomes);
        }
        List<Entry> taken = admitted.length == entries.size()
                ? entries
                : IntStream.of(admitted).mapToObj(entries::get).toList();
        Function<Receipt, Outcomes> recordPositions = receipt -> {
            Volume.Counter stored = activities.of(stream.id()).newCounter();
            for (int at = 0; at < admitted.length; at++) {
                outcomes.positions[admitted[at]] = receipt.positions()[at];
                if (receipt.positions()[at] < 0) {
                    outcomes.errors[admitted[at]] = FirehoseErrors.internalFailure();
                } else {
                    stored.add(taken.get(at).size());
                }
            }
            activity.stored(stored.total());
            return outcomes;
        };
        return append(stream, taken).thenApplyAsync(recordPositions, call.eventLoop());
    }

    private CompletionStage<Receipt> append(DeliveryStream stream, List<Entry> entries) {
        String key = stream.key();
        return key == null
                ? store.append(stream.log(), null, entries)
                : store.keys()
                        .find(new KeyName(stream.arn().scope(), key))
                        .thenCompose(found -> store.append(stream.log(), found, entries));
    }

    private void requireAcceptsPuts(DeliveryStream stream) {
        if (!stream.takesPuts()) {
            throw FirehoseErrors.invalid(
                    "This operation is not permitted on " + stream.input().type() + " delivery stream type.");
        }
        if (settings.strictLogSources() && Processors.of(stream.destination()).has(ProcessorType.DECOMPRESSION)) {
            FirehoseArn arn = stream.arn();
            throw AwsException.client(
                    "InvalidSourceException",
                    "Put to Firehose failed for AccountId: " + arn.scope().account() + ", FirehoseName: " + arn.name()
                            + " because the request is not originating from allowed source types.");
        }
    }

    /** Returns the indexes of the entries to store. */
    private int[] admit(FirehoseArn arn, List<Entry> entries, boolean batch, Outcomes outcomes, PutActivity activity) {
        long now = store.clock().millis();
        PutRates.Allowance allowance = settings.limits().enforced() ? rates.of(arn) : null;
        if (allowance != null && !allowance.admitRequest(now)) {
            activity.throttled(entries.size());
            throw FirehoseErrors.slowDown();
        }
        int[] admitted = new int[entries.size()];
        int count = 0;
        for (int index = 0; index < entries.size(); index++) {
            Faults.Effect fault = batch ? faults.drawForEntry(SERVICE, "PutRecordBatch", arn.name()) : null;
            if (fault == Faults.Effect.FAIL) {
                outcomes.errors[index] = FirehoseErrors.internalFailure();
            } else if (fault == Faults.Effect.THROTTLE
                    || (allowance != null
                            && !allowance.admitRecord(entries.get(index).size(), now))) {
                activity.throttled(1);
                outcomes.errors[index] = FirehoseErrors.slowDown();
            } else {
                outcomes.errors[index] = fault == Faults.Effect.LOSE_REPLY ? FirehoseErrors.internalFailure() : null;
                admitted[count++] = index;
            }
        }
        return Arrays.copyOf(admitted, count);
    }

    private static Response singleReply(Call call, Outcomes outcomes) {
        AwsException error = outcomes.errors[0];
        if (error != null) {
            throw error;
        }
        return call.reply(out -> {
            outcomes.writeId(0, out);
            out.name("Encrypted").writeBoolean(outcomes.encrypted);
        });
    }

    private static Response batchReply(Call call, Outcomes outcomes) {
        long failed = Arrays.stream(outcomes.errors).filter(Objects::nonNull).count();
        return call.reply(out -> {
            out.name("FailedPutCount").writeLong(failed);
            out.name("Encrypted").writeBoolean(outcomes.encrypted);
            out.name("RequestResponses").beginList();
            for (int index = 0; index < outcomes.errors.length; index++) {
                AwsException error = outcomes.errors[index];
                out.beginStructure();
                if (error == null) {
                    outcomes.writeId(index, out);
                } else {
                    out.name("ErrorCode").writeString(error.type());
                    out.name("ErrorMessage").writeString(error.getMessage());
                }
                out.endStructure();
            }
            out.endList();
        });
    }
}
