package dev.millrace.bench.replay;

/** The members of a reply that counting needs. */
enum Member {
    DATA("Data"),
    RECORDS("Records"),
    ERROR_CODE("ErrorCode"),
    FAILED_RECORD_COUNT("FailedRecordCount"),
    SEQUENCE_NUMBER("SequenceNumber"),
    NEXT_SHARD_ITERATOR("NextShardIterator"),
    MILLIS_BEHIND_LATEST("MillisBehindLatest"),
    ERROR_TYPE("__type"),
    ERROR_MESSAGE("message"),
    OTHER("");

    private static final Member[] ALL = values();

    private final String wireName;

    Member(String wireName) {
        this.wireName = wireName;
    }

    static Member named(CharSequence name) {
        for (Member member : ALL) {
            if (member.wireName.length() == name.length() && member.wireName.contentEquals(name)) {
                return member;
            }
        }
        return OTHER;
    }
}
