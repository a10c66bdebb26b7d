package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** The members of a reply that counting needs. */
enum Member {
    DATA("Data"),
    RECORDS("Records"),
    /** What Firehose calls them in a reply. */
    RESPONSES("RequestResponses"),
    ERROR_CODE("ErrorCode"),
    FAILED_RECORD_COUNT("FailedRecordCount"),
    SEQUENCE_NUMBER("SequenceNumber"),
    NEXT_SHARD_ITERATOR("NextShardIterator"),
    MILLIS_BEHIND_LATEST("MillisBehindLatest"),
    ERROR_TYPE("__type"),
    ERROR_MESSAGE("message"),
    OTHER("");

    private static final Member[] ALL = values();

    @SuppressWarnings("ImmutableEnumChecker") // Never changed, and never handed out.
    private final byte[] wireName;

    Member(String wireName) {
        this.wireName = wireName.getBytes(UTF_8);
    }

    static Member named(String name) {
        byte[] bytes = name.getBytes(UTF_8);
        return named(bytes, bytes.length);
    }

    static Member named(byte[] name, int length) {
        for (Member member : ALL) {
            if (member.wireName.length == length && Arrays.equals(member.wireName, 0, length, name, 0, length)) {
                return member == RESPONSES ? RECORDS : member;
            }
        }
        return OTHER;
    }
}
