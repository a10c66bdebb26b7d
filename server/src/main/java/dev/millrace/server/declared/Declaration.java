package dev.millrace.server.declared;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.Access;
import dev.millrace.base.Scope;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the configuration file.
 *
 * @param place the file and the line
 * @param account null for the operator's
 */
public record Declaration(
        Declared wanted,
        String place,
        String region,
        @Nullable String account) {
    /** Creates it if it is absent, and returns whether it did. One that exists is left as it is. */
    public boolean ensure(Apis apis, String operatorAccount) {
        Caller caller = Access.operatorIn(new Scope(requireNonNullElse(account, operatorAccount), region));
        if (wanted.exists(apis, caller)) {
            return false;
        }
        try {
            wanted.create(apis, caller);
            return true;
        } catch (AwsException e) {
            // Another node that has the same file may have been quicker.
            if (wanted.exists(apis, caller)) {
                return false;
            }
            throw e;
        }
    }
}
