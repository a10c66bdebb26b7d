package dev.millrace.access.keys;

import dev.millrace.access.Authority;
import dev.millrace.wire.auth.Refusal;
import java.util.List;
import java.util.Map;

/**
 * A key that data keys are wrapped with. This is a stored format.
 *
 * @param name its own ARN, and never an alias
 */
public record MasterKey(KeyName name, Home home) {
    public enum Home {
        /** In the keyring, in place of a key that AWS would manage. */
        MANAGED,
        KEYRING,
        KMS
    }

    /** Throws a {@link KeyException} unless a principal may use it for a stream's records. Does not block. */
    public void requireUsableBy(Authority user, String action) {
        requireUsableBy(user, action, "kinesis");
    }

    /** As above, for the data of another service, such as {@code s3}. */
    public void requireUsableBy(Authority user, String action, String service) {
        if (home == Home.MANAGED) {
            if (!user.isOf(name.scope().account())) {
                throw new KeyException(
                        KeyException.Kind.ACCESS_DENIED,
                        "The AWS managed key " + name.text() + " cannot be used from another account.");
            }
            return;
        }
        try {
            // There are no key policies. Sharing a stream shares its key with every principal whose own policies allow
            // it.
            user.requireOfIdentity(
                    action,
                    name.text(),
                    Map.of(
                            "kms:viaservice",
                            List.of(service + "." + name.scope().region() + ".amazonaws.com")));
        } catch (Refusal e) {
            throw new KeyException(KeyException.Kind.ACCESS_DENIED, e.getMessage());
        }
    }
}
