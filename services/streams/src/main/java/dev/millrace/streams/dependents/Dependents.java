package dev.millrace.streams.dependents;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.store.Transaction;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Tagged;
import java.util.Optional;
import java.util.SortedMap;

/** What the streams service needs to know about channels. */
public interface Dependents {
    int channelCount(DataStream stream);

    int channelCount(Scope scope);

    /**
     * Throws AWS's error if anything depends on the stream, and makes the transaction fail if something comes to.
     *
     * @param action what the stream cannot do otherwise, as in "be deleted"
     */
    void requireNone(DataStream stream, String action, Transaction transaction);

    /** Returns nothing unless the ARN has the form of a dependent's. It does not block. */
    Optional<Tagged> locate(Caller caller, String arn);

    /**
     * Returns the tags of the dependent that has this ARN in this node's copy of the state, if one has. Does not block.
     */
    Optional<SortedMap<String, String>> findTags(Arn arn);
}
