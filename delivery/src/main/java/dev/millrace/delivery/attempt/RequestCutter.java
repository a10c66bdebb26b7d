package dev.millrace.delivery.attempt;

import dev.millrace.base.metrics.Amount;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.Sink;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Cuts a part's records into requests. Every attempt cuts the same ones, and holds one of them in memory at a time. */
final class RequestCutter implements SliceAttempt.Handler {
    private final Sink.RequestLimits limits;
    private final Sender sender;
    private final List<SourceRecord> records = new ArrayList<>();
    private long bytes;
    private int number;

    interface Sender {
        /** The records are valid only during the call. */
        void send(int number, SliceAttempt.Records records) throws IOException;
    }

    RequestCutter(Sink.RequestLimits limits, Sender sender) {
        this.limits = limits;
        this.sender = sender;
    }

    @Override
    public void accept(int index, SourceRecord record) throws IOException {
        int size = record.data().remaining();
        if (records.size() == limits.records() || bytes + size > limits.bytes()) {
            cut();
        }
        records.add(record);
        bytes += size;
    }

    /** Sends the records that wait, if there are any. */
    void cut() throws IOException {
        if (records.isEmpty()) {
            return;
        }
        sender.send(number++, new SliceAttempt.Records() {
            @Override
            public Amount forEach(ErrorWriter errors, SliceAttempt.Handler handler) throws IOException {
                for (int index = 0; index < records.size(); index++) {
                    handler.accept(index, records.get(index));
                }
                return new Amount(records.size(), bytes);
            }

            @Override
            public long arrivalMillis() {
                return records.get(records.size() - 1).arrivalMillis();
            }
        });
        records.clear();
        bytes = 0;
    }
}
