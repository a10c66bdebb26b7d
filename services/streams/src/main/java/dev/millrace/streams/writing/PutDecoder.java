package dev.millrace.streams.writing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.wire.codec.Input;
import dev.millrace.wire.model.Constraint;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.Violations;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads both put requests straight from the parser, decoding each payload once. */
final class PutDecoder {
    private static final byte[] NOTHING = {};

    private final Constraint streamName;
    private final Constraint streamArn;
    private final Constraint records;
    private final Constraint data;
    private final Constraint partitionKey;
    private final Constraint explicitHashKey;
    private final Constraint sequenceNumberForOrdering;

    PutDecoder(Constraints constraints) {
        streamName = constraints.of("PutRecordRequest.StreamName");
        streamArn = constraints.of("PutRecordRequest.StreamARN");
        records = constraints.of("PutRecordsRequest.Records");
        data = constraints.of("PutRecordRequest.Data");
        partitionKey = constraints.of("PutRecordRequest.PartitionKey");
        explicitHashKey = constraints.of("PutRecordRequest.ExplicitHashKey");
        sequenceNumberForOrdering = constraints.of("PutRecordRequest.SequenceNumberForOrdering");
    }

    /** Returns the path of a record's member in a validation message. */
    static String path(boolean batch, int index, String member) {
        return batch ? "records." + (index + 1) + ".member." + member : member;
    }

    Put decodeSingle(Input in) throws IOException {
        Violations violations = new Violations();
        CallMembers call = new CallMembers();
        RecordMembers record = new RecordMembers();
        String ordering = null;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (member.equals("SequenceNumberForOrdering")) {
                ordering = in.readString();
            } else if (!record.read(member, in) && !call.read(member, in)) {
                in.skip();
            }
        }
        sequenceNumberForOrdering.check(ordering, () -> "sequenceNumberForOrdering", violations);
        return call.finish(List.of(record.finish(false, 0, violations)), ordering, violations);
    }

    Put decodeBatch(Input in) throws IOException {
        Violations violations = new Violations();
        CallMembers call = new CallMembers();
        List<Put.Item> items = null;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (member.equals("Records")) {
                items = readRecords(in, violations);
            } else if (!call.read(member, in)) {
                in.skip();
            }
        }
        records.check(items, () -> "records", violations);
        return call.finish(items == null ? List.of() : items, null, violations);
    }

    private List<Put.Item> readRecords(Input in, Violations violations) throws IOException {
        List<Put.Item> items = new ArrayList<>();
        in.beginList();
        while (in.nextElement()) {
            RecordMembers record = new RecordMembers();
            in.beginStructure();
            for (String member; (member = in.nextMember()) != null; ) {
                if (!record.read(member, in)) {
                    in.skip();
                }
            }
            items.add(record.finish(true, items.size(), violations));
        }
        return items;
    }

    /** The members that say where records go. */
    private final class CallMembers {
        private @Nullable String name;
        private @Nullable String arn;
        private boolean dryRun;

        boolean read(String member, Input in) throws IOException {
            switch (member) {
                case "StreamName" -> name = in.readString();
                case "StreamARN" -> arn = in.readString();
                case "DryRun" -> dryRun = in.readBoolean();
                default -> {
                    return false;
                }
            }
            return true;
        }

        Put finish(List<Put.Item> items, @Nullable String ordering, Violations violations) {
            streamName.check(name, () -> "streamName", violations);
            streamArn.check(arn, () -> "streamARN", violations);
            violations.throwIfAny();
            return new Put(name, arn, items, ordering, dryRun);
        }
    }

    /** The members of one record. */
    private final class RecordMembers {
        private byte @Nullable [] payload;
        private @Nullable String key;
        private @Nullable String hashKey;

        boolean read(String member, Input in) throws IOException {
            switch (member) {
                case "Data" -> payload = in.readBlob();
                case "PartitionKey" -> key = in.readString();
                case "ExplicitHashKey" -> hashKey = in.readString();
                default -> {
                    return false;
                }
            }
            return true;
        }

        Put.Item finish(boolean batch, int index, Violations violations) {
            data.check(payload, () -> path(batch, index, "data"), violations);
            partitionKey.check(key, () -> path(batch, index, "partitionKey"), violations);
            explicitHashKey.check(hashKey, () -> path(batch, index, "explicitHashKey"), violations);
            return new Put.Item(
                    key == null ? NOTHING : key.getBytes(UTF_8), payload == null ? NOTHING : payload, hashKey);
        }
    }
}
