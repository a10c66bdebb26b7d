package dev.millrace.streams.naming;

import java.util.Set;

/** The operations that move records. They have limits of their own, apart from the control plane's call rates. */
public final class DataPlane {
    public static final Set<String> OPERATIONS =
            Set.of("PutRecord", "PutRecords", "GetRecords", "GetShardIterator", "SubscribeToShard");

    private DataPlane() {}
}
