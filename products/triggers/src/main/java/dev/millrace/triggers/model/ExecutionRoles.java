package dev.millrace.triggers.model;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.base.Scope;
import dev.millrace.delivery.kinesis.StreamConsumerSources;
import dev.millrace.outbound.functions.FunctionArn;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.wire.Caller;
import dev.millrace.wire.auth.Refusal;

/** Finds the execution role of a mapping's function, under which the mapping acts. No method blocks. */
public record ExecutionRoles(Access access, Functions functions) {
    /** A function that is configured without a role gets the role that has the function's name. */
    public Actor of(Trigger trigger) {
        Scope scope = trigger.arn().scope();
        FunctionArn function = trigger.settings().functionArn();
        String defaultRole = "arn:%s:iam::%s:role/%s".formatted(scope.partition(), scope.account(), function.name());
        return access.ofRole(
                functions.find(function).map(Functions.Callee::role).orElse(defaultRole), scope);
    }

    /**
     * Throws AWS's error unless the caller may pass the role, and the role may read. AWS checks PassRole when the
     * function is created. Millrace creates no functions, so it checks here.
     */
    public void verify(Caller caller, Trigger trigger) {
        Actor role = of(trigger);
        access.requirePassRole(caller, role.caller().arn(), "lambda.amazonaws.com");
        try {
            role.require(StreamConsumerSources.permissionToRead(
                    trigger.input().source(), trigger.input().consumer()));
        } catch (Refusal e) {
            throw LambdaErrors.invalid("Cannot access stream " + trigger.input().name() + ". " + e.getMessage());
        }
    }
}
