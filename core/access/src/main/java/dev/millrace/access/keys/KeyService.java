package dev.millrace.access.keys;

import java.util.concurrent.CompletableFuture;

/** A place where master keys are kept. Any thread may use it, and its failures are {@link KeyException}s. */
interface KeyService {
    int DATA_KEY_BYTES = 32;

    @SuppressWarnings("ArrayRecordComponent") // Keys are not compared.
    record Generated(byte[] secret, byte[] wrapped) {}

    /** Completes if the key can be used, as far as is known. It does not block. */
    CompletableFuture<MasterKey> find(KeyName name);

    /** As {@link #find}, by the latest state, for a stream that is about to take the key up. It may block. */
    MasterKey admit(KeyName name);

    /** Makes a data key that can be unwrapped only for the same context. It may block. */
    Generated generate(MasterKey key, KeyContext context);

    /** It may block. */
    byte[] unwrap(MasterKey key, KeyContext context, byte[] wrapped);
}
