package dev.millrace.objects.local;

import dev.millrace.objects.ObjectId;
import java.io.IOException;
import javax.crypto.SecretKey;

/** Supplies the data keys of encrypted objects. Each object has its own. Calls may block, and come from any thread. */
public interface ObjectEncryption {
    /** A new data key. Only {@code wrapped} is stored, in the object's file. */
    @SuppressWarnings("ArrayRecordComponent") // Keys are not compared.
    record DataKey(SecretKey secret, byte[] wrapped) {}

    /** Recovers a data key for one reader, and throws if that reader may not use it. */
    interface Unwrapper {
        SecretKey unwrap(ObjectId object, byte[] wrapped) throws IOException;
    }

    /** Creates a data key under the master key that has this id, alias or ARN. */
    DataKey create(ObjectId object, String keyId) throws IOException;

    /** Recovers a data key with the server's own rights. */
    SecretKey unwrap(ObjectId object, byte[] wrapped) throws IOException;
}
