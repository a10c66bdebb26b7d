package dev.millrace.streams.naming;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;

/** The caller's whole account in one region, for operations that name no stream. */
public record Account(Scope scope) implements Resource {
    public static Account of(Caller caller, Object request) {
        return new Account(caller.scope());
    }

    @Override
    public Arn arn() {
        return new Arn("kinesis", scope, "*");
    }
}
