package dev.millrace.channels;

import dev.millrace.access.Access;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.Keys;
import dev.millrace.base.Futures;
import dev.millrace.base.Scope;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import org.jspecify.annotations.Nullable;

/** Checks the permissions and the KMS keys that a new channel needs. Its methods throw AWS's errors. */
record ChannelRights(Access access, Keys keys) {
    /** It may block. */
    void check(Caller creator, StreamArn stream, String role, @Nullable String keyId) {
        access.requirePassRole(creator, role, "kinesis.amazonaws.com");
        access.validateRole(role).ifPresent(problem -> {
            throw AwsException.validation("ServiceExecutionRoleARN cannot be assumed: " + problem + ".");
        });
        // AWS's roles for channels have no permission to read the stream, so the creator's permission is accepted too.
        Permission toRead = Permission.on("kinesis:GetRecords", stream.arn());
        if (!access.allows(access.ofRole(role, stream.scope()).caller(), toRead)) {
            access.require(creator, toRead);
        }
        if (keyId != null && keys.isManaged(new KeyName(stream.scope(), keyId))) {
            throw AwsException.validation(
                    "A channel's key must be customer managed, and " + keyId + " is AWS managed.");
        }
    }

    /** It may block. */
    void checkKeyOf(DataStream stream, String role) {
        StreamSettings.Encryption encryption = stream.settings().encryption();
        if (stream.settings().hasManagedKey()) {
            throw AwsException.validation("Stream " + stream.arn().inAccount()
                    + " is encrypted with the AWS managed key aws/kinesis, which a channel cannot use.");
        }
        if (encryption != null) {
            Scope scope = stream.arn().scope();
            try {
                Futures.await(keys.find(new KeyName(scope, encryption.keyId())))
                        .requireUsableBy(access.ofRole(role, scope), "kms:Decrypt");
            } catch (KeyException e) {
                throw AwsException.validation("The channel cannot use the key of its stream. " + e.getMessage());
            }
        }
    }
}
