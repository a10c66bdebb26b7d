package dev.millrace.access.keys;

import dev.millrace.base.Gcm;
import java.util.Base64;
import javax.crypto.SecretKey;

/**
 * A data key that is encrypted under a master key, and so may be stored beside its data. This is a stored format.
 *
 * @param wrapped in base64
 */
public record WrappedKey(MasterKey master, String wrapped) {
    SecretKey unwrapAt(KeyService home, KeyContext context) {
        return Gcm.keyOf(home.unwrap(master, context, Base64.getDecoder().decode(wrapped)));
    }
}
