package dev.millrace.access.keys;

import java.util.concurrent.CompletableFuture;

/** Holds master keys. Thread-safe. Its methods fail with a {@link KeyException}. */
interface KeyService {
    int DATA_KEY_BYTES = 32;

    @SuppressWarnings("ArrayRecordComponent") // Keys are not compared.
    record Generated(byte[] secret, byte[] wrapped) {}

    /** Completes with the key if it is usable, judging by cached information. Does not block. */
    CompletableFuture<MasterKey> find(KeyName name);

    /** As {@link #find}, but with fresh information, for a stream that is about to start using the key. May block. */
    MasterKey admit(KeyName name);

    /** Makes a data key that can be unwrapped only for the same context. May block. */
    Generated generate(MasterKey key, KeyContext context);

    /** Decrypts a data key. May block. */
    byte[] unwrap(MasterKey key, KeyContext context, byte[] wrapped);
}
