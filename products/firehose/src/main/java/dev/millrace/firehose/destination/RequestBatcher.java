package dev.millrace.firehose.destination;

import dev.millrace.base.DestinationException;
import dev.millrace.base.Reason;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.output.ErrorReport;
import dev.millrace.firehose.output.Failure;
import dev.millrace.outbound.http.OutboundException;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Delivers batches through a {@link RequestSender}, one request at a time. It belongs to one thread. */
public final class RequestBatcher {
    /** A request's records are held in memory, so a larger buffer goes out in several. */
    static final int MAX_BYTES = 10 << 20;

    private static final int MAX_RECORDS = 10_000;
    private static final Logger LOG = LoggerFactory.getLogger(RequestBatcher.class);

    private final FirehoseArn stream;
    private final RequestSender courier;
    private final Retrying retrying;

    // A deletion whose time is up makes no call after this failure, since each might hang until its deadline.
    private @Nullable Failure finalFailure;

    public RequestBatcher(DeliveryStream stream, RequestSender courier, InstantSource clock) {
        this.stream = stream.arn();
        this.courier = courier;
        this.retrying = new Retrying(stream.destination(), clock);
    }

    public void deliver(DeliveryAttempt shipment) throws IOException {
        try {
            for (Batch.Part part : shipment.parts()) {
                Cutter cutter = new Cutter(shipment, part);
                shipment.forEach(part, cutter::add);
                cutter.cut();
                part.finish();
            }
        } catch (IOException | RuntimeException | Error e) {
            shipment.noteFailure(e, retrying);
            throw e;
        }
    }

    private final class Cutter {
        private final DeliveryAttempt shipment;
        private final Batch.Part part;
        private final List<SourceRecord> records = new ArrayList<>();
        private long bytes;
        private int number;

        Cutter(DeliveryAttempt shipment, Batch.Part part) {
            this.shipment = shipment;
            this.part = part;
        }

        void add(SourceRecord record) throws IOException {
            long size = record.data().remaining();
            if (records.size() == MAX_RECORDS
                    || bytes + size
                            > Math.min(courier.maxBytes(), shipment.terms().bufferBytes())) {
                cut();
            }
            records.add(record);
            bytes += size;
        }

        void cut() throws IOException {
            if (!records.isEmpty()) {
                RequestBatch parcel = new RequestBatch(shipment, part, number++, courier.errorType(), records);
                if (!parcel.tries().isOver()) {
                    conclude(parcel, part.time());
                    parcel.tries().end();
                }
                records.clear();
                bytes = 0;
            }
        }
    }

    /** The errors are written last, so their object stands for the whole parcel. */
    private void conclude(RequestBatch parcel, Instant time) throws IOException {
        try (ErrorReport errors = parcel.shipment().report(courier.errorType(), time, parcel.id())) {
            if (errors.isKnownToBeWritten()) {
                parcel.shipment().countReport(courier.errorType(), time, parcel.id());
                return;
            }
            Failure last = parcel.pending().isEmpty() ? null : send(parcel);
            for (RequestBatch.Item item : parcel.items()) {
                Failure failure = item.isPending() ? last : item.rejection().orElse(null);
                if (failure != null) {
                    errors.add(item.record(), courier.describe(failure, item));
                }
            }
            errors.commit();
        }
    }

    /** Returns why the pending records are given up, or null if there are none. */
    private @Nullable Failure send(RequestBatch parcel) throws IOException {
        Batch batch = parcel.shipment().batch();
        if (batch.mayRetry()) {
            finalFailure = null;
        } else if (finalFailure != null) {
            batch.requireCurrent();
            return finalFailure.after(parcel.tries().failures());
        }
        long begun = retrying.now();
        try {
            courier.send(parcel);
            parcel.pending().forEach(RequestBatch.Item::settle);
            retrying.noteSuccess();
            return null;
        } catch (DestinationException | OutboundException e) {
            // A call that the server's own stop has cut short is no failure of the destination's.
            batch.checkWanted();
            long ended = retrying.now();
            if (!courier.countsWaiting()) {
                parcel.tries().excuse(ended - begun);
            }
            String code = e instanceof RequestSender.Undelivered known ? known.code() : courier.codeOf(e);
            long arrival =
                    parcel.items().get(parcel.items().size() - 1).record().arrivalMillis();
            Reason reason = Reason.of(e);
            retrying.giveUpOrRetry(
                    parcel.tries(),
                    courier.countsWaiting() ? begun : ended,
                    arrival,
                    Reason.of(code).then(reason));
            // Another node may have taken the destination over, and delivered these records.
            batch.requireCurrent();
            LOG.warn(
                    "delivery={} failedRecords={} {}: {}",
                    stream,
                    parcel.pending().size(),
                    code,
                    reason);
            Failure failure = new Failure(courier.errorType(), code, reason.detail());
            finalFailure = batch.mayRetry() ? null : failure;
            return failure.after(parcel.tries().failures());
        }
    }
}
