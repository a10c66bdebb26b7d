package dev.millrace.console.routing;

import dev.millrace.access.Actor;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.Keys;
import dev.millrace.base.Arn;
import dev.millrace.base.Futures;
import dev.millrace.base.Scope;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.Permission;

/**
 * The caller of one of the server's own routes. A viewer sees a resource only if the API would show it that resource.
 */
public record Viewer(Actor actor) {
    /** Checks a permission without writing to the audit log. Use it to filter a list. */
    public boolean may(Permission permission) {
        return actor.isOf(permission.account())
                && actor.access().allows(addressing(permission).caller(), permission);
    }

    /** Whether the viewer may see data from a stream's records, such as their keys. May block. */
    public boolean mayRead(DataStream stream, Keys keys) {
        StreamSettings.Encryption encryption = stream.settings().encryption();
        Scope scope = stream.arn().scope();
        if (!may(toRead(stream.arn()))) {
            return false;
        }
        try {
            if (encryption != null) {
                Futures.await(keys.find(new KeyName(scope, encryption.keyId())))
                        .requireUsableBy(in(scope.region()).quietly(), "kms:Decrypt");
            }
            return true;
        } catch (KeyException unusable) {
            return false;
        }
    }

    /** Requires a permission, and returns the caller as an actor in the resource's region. */
    public Actor require(Permission permission) {
        Actor there = addressing(permission);
        there.require(permission);
        return there;
    }

    public Actor in(String region) {
        return actor.access().of(actor.caller().in(region));
    }

    public static Permission toDescribe(StreamArn stream) {
        return Permission.on("kinesis:DescribeStreamSummary", stream.arn());
    }

    public static Permission toRead(StreamArn stream) {
        return Permission.on("kinesis:GetRecords", stream.arn());
    }

    private Actor addressing(Permission permission) {
        Arn arn = permission.regional();
        return arn == null ? actor : in(arn.scope().region());
    }
}
