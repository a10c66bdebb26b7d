package dev.millrace.firehose.ingest;

import static java.util.Objects.requireNonNull;

import dev.millrace.store.Entry;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.model.Constraint;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.Violations;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Reads both put requests straight from the parser, decoding each payload once. */
final class PutDecoder {
    private static final byte[] NOTHING = {};

    private final Constraints constraints;
    private final Constraint name;
    private final Constraint single;
    private final Constraint batch;
    private final Constraint data;

    /** The entries are for the stream's one shard. */
    record Put(String name, List<Entry> entries) {}

    PutDecoder(Constraints constraints) {
        this.constraints = constraints;
        name = constraints.of("PutRecordRequest.DeliveryStreamName");
        single = constraints.of("PutRecordRequest.Record");
        batch = constraints.of("PutRecordBatchRequest.Records");
        data = constraints.of("Record.Data");
    }

    Put decode(Input in, boolean isBatch) throws IOException {
        Violations violations = constraints.newViolations();
        String stream = null;
        List<Entry> entries = null;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (member.equals("DeliveryStreamName")) {
                stream = in.readString();
            } else if (isBatch && member.equals("Records")) {
                entries = readRecords(in, violations);
            } else if (!isBatch && member.equals("Record")) {
                entries = List.of(readRecord(in, () -> "record.data", violations));
            } else {
                in.skip();
            }
        }
        name.check(stream, () -> "deliveryStreamName", violations);
        (isBatch ? batch : single).check(entries, () -> isBatch ? "records" : "record", violations);
        violations.throwIfAny();
        return new Put(requireNonNull(stream), requireNonNull(entries));
    }

    private List<Entry> readRecords(Input in, Violations violations) throws IOException {
        List<Entry> entries = new ArrayList<>();
        Supplier<String> path = () -> "records." + (entries.size() + 1) + ".member.data";
        in.beginList();
        while (in.nextElement()) {
            entries.add(readRecord(in, path, violations));
        }
        return entries;
    }

    private Entry readRecord(Input in, Supplier<String> path, Violations violations) throws IOException {
        byte[] payload = null;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (member.equals("Data")) {
                payload = in.readBlob();
            } else {
                in.skip();
            }
        }
        data.check(payload, path, violations);
        return new Entry(0, NOTHING, payload == null ? NOTHING : payload);
    }
}
