package dev.millrace.wire;

import dev.millrace.base.Scope;

/** Who makes a call, and the account and region that it is addressed to. */
public record Caller(Scope scope) {
    /** The principal, as error messages and policies name it. */
    public String arn() {
        return "arn:" + scope.partition() + ":iam::" + scope.account() + ":root";
    }
}
