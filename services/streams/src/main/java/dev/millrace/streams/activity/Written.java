package dev.millrace.streams.activity;

/** What became of one record of a put. */
public interface Written {
    enum Fate {
        STORED,
        THROTTLED,
        FAILED
    }

    Fate fate();

    /** Returns the partition key, which is empty if the record has none. */
    byte[] key();

    int size();

    /** Returns the shard that took or refused it, unless it failed. */
    int shardIndex();
}
