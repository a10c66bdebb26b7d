package dev.millrace.access;

import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Refusal;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@link Authority} of one caller or role. */
public record Actor(Access access, Caller caller) implements Authority {
    public String account() {
        return caller.scope().account();
    }

    @Override
    public boolean isOf(String account) {
        return account().equals(account);
    }

    @Override
    public void require(Permission permission) {
        access.require(caller, permission);
    }

    @Override
    public void requireOfIdentity(String action, String resource, Map<String, List<String>> conditionKeys) {
        require(Permission.on(action, resource, account()).withConditionKeys(conditionKeys));
    }

    /** Returns an authority that writes nothing to the audit log. Use it where a denial does not fail the call. */
    public Authority quietly() {
        return new Authority() {
            @Override
            public boolean isOf(String account) {
                return Actor.this.isOf(account);
            }

            @Override
            public void require(Permission permission) {
                if (!access.allows(caller, permission)) {
                    throw Refusal.denied(permission.action() + " is not allowed");
                }
            }

            @Override
            public void requireOfIdentity(String action, String resource, Map<String, List<String>> conditionKeys) {
                require(Permission.on(action, resource, account()).withConditionKeys(conditionKeys));
            }
        };
    }

    /** Whether this is a role that a delivery runs under. Such a caller has no access key. */
    public boolean isDelivery() {
        return caller.accessKeyId() == null;
    }

    /** Whether the server has credentials. Without them, anyone may do anything in the one account. */
    public boolean isChecked() {
        return access.checksCredentials();
    }

    /** Writes the outcome of a call to the audit log, if the call changes the control plane. */
    public void report(Permission permission, @Nullable String error) {
        if (access.isReported(permission.action())) {
            access.report(caller, permission, error);
        }
    }
}
