package dev.millrace.streams.activity;

/** What became of one record of a put. */
public interface Written {
    enum Fate {
        STORED,
        THROTTLED,
        FAILED
    }

    Fate fate();

    /** Is empty if the record has no partition key. */
    byte[] key();

    int size();

    /** Returns the shard that took or refused it, unless it failed. */
    int shardIndex();
}
