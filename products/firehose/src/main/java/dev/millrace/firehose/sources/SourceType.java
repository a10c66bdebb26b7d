package dev.millrace.firehose.sources;

import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.Settings;
import dev.millrace.store.Transaction;
import java.util.UUID;

/** A kind of source. */
public interface SourceType {

    /** Returns the prefix of "SourceConfiguration" and "SourceDescription" in the API. */
    String name();

    /** Throws AWS's error unless the settings, which may be empty, name a source that can be read. It may block. */
    DeliveryStream.Input inputOf(FirehoseArn stream, Settings settings);

    /** Throws AWS's error if this source cannot be delivered to the destination. */
    default void check(Configuration destination) {}

    /** Stores the checkpoint of a delivery that begins now. It may block. */
    void start(DeliveryStream stream, UUID delivery, Transaction transaction);

    /** Returns false only if the delivery certainly has no record left. It reads only the store, and may block. */
    boolean mayHaveWaiting(DeliveryStream stream, UUID delivery);

    SourceReader newReader(DeliveryStream stream, boolean forBackup);
}
