package dev.millrace.triggers.model;

import dev.millrace.access.Access;
import dev.millrace.access.Actor;
import dev.millrace.base.Scope;
import dev.millrace.delivery.kinesis.StreamSubscriptions;
import dev.millrace.outbound.functions.FunctionArn;
import dev.millrace.outbound.functions.Functions;
import dev.millrace.wire.Caller;
import dev.millrace.wire.auth.Refusal;

/** A mapping acts as its function's execution role. None of these methods blocks. */
public record Roles(Access access, Functions functions) {
    /** A function that is configured without a role has the one of its own name. */
    public Actor of(Trigger trigger) {
        Scope scope = trigger.arn().scope();
        FunctionArn function = trigger.settings().functionArn();
        String usual = "arn:%s:iam::%s:role/%s".formatted(scope.partition(), scope.account(), function.name());
        return access.ofRole(
                functions.find(function).map(Functions.Callee::role).orElse(usual), scope);
    }

    /**
     * Throws AWS's error unless the caller may pass the role, and the role may read. On AWS the role is passed when the
     * function is created, which does not happen here.
     */
    public void verify(Caller caller, Trigger trigger) {
        Actor role = of(trigger);
        access.requirePassRole(caller, role.caller().arn(), "lambda.amazonaws.com");
        try {
            role.require(StreamSubscriptions.permissionToRead(
                    trigger.input().source(), trigger.input().consumer()));
        } catch (Refusal e) {
            throw LambdaErrors.invalid("Cannot access stream " + trigger.input().name() + ". " + e.getMessage());
        }
    }
}
