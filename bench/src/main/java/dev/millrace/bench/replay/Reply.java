package dev.millrace.bench.replay;

import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Page;
import dev.millrace.bench.load.Workload;
import java.util.EnumMap;
import java.util.Map;

/** What a scanner found in one reply, and what that amounts to. */
final class Reply {
    private final int status;
    private final Map<Member, String> members = new EnumMap<>(Member.class);
    private boolean wellFormed;
    private int entries;
    private long dataBytes;
    private int refusedEntries;
    private int throttledEntries;

    Reply(int status) {
        this.status = status;
    }

    /** A string or number at the top level. */
    void addMember(Member member, String value) {
        members.put(member, value);
    }

    /** An element of Records. */
    void addEntry() {
        entries++;
    }

    void addEntryData(long bytes) {
        dataBytes += bytes;
    }

    void addEntryError(String code) {
        refusedEntries++;
        if (Outcome.isThrottling(code)) {
            throttledEntries++;
        }
    }

    /** The body was one whole object. */
    void markWellFormed() {
        wellFormed = true;
    }

    Outcome asPut(Workload workload) {
        if (status != 200) {
            return refusal(workload);
        }
        if (workload.load().putsOneByOne()) {
            requireKinesisReply(workload, members.containsKey(Member.SEQUENCE_NUMBER));
            return Outcome.done(1, workload.recordBytes());
        }
        requireKinesisReply(workload, entries > 0);
        return Outcome.ofEntries(
                workload, entries, Math.max(refusedEntries, number(Member.FAILED_RECORD_COUNT)), throttledEntries);
    }

    Page asPage(Workload workload, String iterator) {
        if (status != 200) {
            return new Page(refusal(workload), iterator);
        }
        requireKinesisReply(workload, true);
        return Page.of(
                Outcome.done(entries, dataBytes),
                members.get(Member.NEXT_SHARD_ITERATOR),
                number(Member.MILLIS_BEHIND_LATEST));
    }

    private Outcome refusal(Workload workload) {
        return Outcome.ofError(
                workload,
                status,
                members.getOrDefault(Member.ERROR_TYPE, ""),
                members.getOrDefault(Member.ERROR_MESSAGE, ""));
    }

    private long number(Member member) {
        try {
            return (long) Double.parseDouble(members.getOrDefault(member, "0"));
        } catch (NumberFormatException e) {
            throw new BenchFailure("a reply holds a malformed number", e);
        }
    }

    private void requireKinesisReply(Workload workload, boolean hasResult) {
        if (!wellFormed || !hasResult) {
            throw new BenchFailure(workload.load().operation() + " got HTTP 200 with a body that is no Kinesis reply");
        }
    }
}
