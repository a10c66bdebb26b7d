package dev.millrace.companions;

import dev.millrace.base.Arn;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;

/** The resource of an action that a policy can allow only on {@code *}. */
record WholeAccount(String service, Caller caller) implements Resource {
    @Override
    public Arn arn() {
        return new Arn(service, caller.scope(), "*");
    }
}
