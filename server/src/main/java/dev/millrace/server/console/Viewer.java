package dev.millrace.server.console;

import dev.millrace.access.Actor;
import dev.millrace.base.Arn;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.Permission;

/** Who looks at the console. It sees a thing only if the API would show it that thing. */
record Viewer(Actor actor) {
    /** Asks without an entry in the audit log, for what is only left out of a list. */
    boolean may(Permission permission) {
        return actor.isOf(permission.account())
                && actor.access().allows(addressing(permission).caller(), permission);
    }

    /** Returns the caller as one who has called the resource's region. */
    Actor require(Permission permission) {
        Actor there = addressing(permission);
        there.require(permission);
        return there;
    }

    Actor in(String region) {
        return actor.access().of(actor.caller().in(region));
    }

    static Permission toDescribe(StreamArn stream) {
        return Permission.on("kinesis:DescribeStreamSummary", stream.arn());
    }

    static Permission toRead(StreamArn stream) {
        return Permission.on("kinesis:GetRecords", stream.arn());
    }

    private Actor addressing(Permission permission) {
        Arn arn = permission.regional();
        return arn == null ? actor : in(arn.scope().region());
    }
}
