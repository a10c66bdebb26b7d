package dev.millrace.access;

import dev.millrace.access.policy.Decision;
import dev.millrace.access.policy.Policy;
import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.AuthScheme;
import dev.millrace.wire.auth.Callers;
import dev.millrace.wire.auth.Guard;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.http.Request;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides who is calling, and what callers and roles may do.
 *
 * <p>Until there are {@link Identities}, every caller is the root of one account, and every role may do all in it.
 * Resource policies hold in either case.
 */
public final class Access implements Guard {
    // As on S3, so that no policy can shut an account out of its own resource for good.
    private static final Set<String> ALWAYS_ROOTS =
            Set.of("kinesis:GetResourcePolicy", "kinesis:PutResourcePolicy", "kinesis:DeleteResourcePolicy");

    // No request can carry it: a signature's key ends at a slash, and Basic's at a colon.
    private static final String OPERATORS_KEY = "configuration:/";

    private final Callers callers;
    private final Audit audit;
    private final InstantSource realClock;
    private final Map<String, Labels.Source> labelsByService = new ConcurrentHashMap<>();
    private volatile @Nullable Identities identities;

    public Access(Audit audit, InstantSource realClock) {
        this.callers = new Callers(realClock);
        this.audit = audit;
        this.realClock = realClock;
    }

    /** Turns the checks on for good, if they were off. */
    public void define(Identities latest) {
        identities = latest;
    }

    public boolean checksCredentials() {
        return identities != null;
    }

    /** Says where the tags and the policies of a service's resources are. */
    public void consult(String service, Labels.Source labels) {
        labelsByService.put(service, labels);
    }

    /** Returns the account that the server itself belongs to. */
    public String operatorAccount() {
        Identities known = identities;
        return known == null ? Scope.DEFAULT_ACCOUNT : known.operatorAccount();
    }

    @Override
    public Caller identify(Request request, AuthScheme authScheme) {
        Identities known = identities;
        try {
            return known == null
                    ? callers.onTrust(request, authScheme)
                    : callers.verified(
                            request,
                            authScheme,
                            id -> Optional.ofNullable(known.users().get(id)).map(Identities.User::credential));
        } catch (Refusal e) {
            audit.refusedRequest(request, e.getMessage());
            throw e;
        }
    }

    @Override
    public void require(Caller caller, Permission permission) {
        String reason = reasonToDeny(caller, permission);
        if (reason != null) {
            throw denial(caller, permission, reason);
        }
    }

    /** Asks without an entry in the audit log, where a refusal is not the last word. */
    public boolean allows(Caller caller, Permission permission) {
        return reasonToDeny(caller, permission) == null;
    }

    private @Nullable String reasonToDeny(Caller caller, Permission permission) {
        Principal principal = principalOf(caller, permission);
        Arn arn = permission.regional();
        Labels.Source source = arn == null ? null : labelsByService.get(arn.service());
        Labels labels = arn == null || source == null ? null : source.of(arn);
        Policy ofResource = labels == null || isOwnersRoot(caller, permission) ? null : labels.policy();
        RequestContext conditionKeys = new RequestContext(caller, principal.tags(), permission, labels, realClock);
        Decision decision = Decision.on(conditionKeys, principal.policies(), ofResource, permission.account());
        return decision == Decision.ALLOWED ? null : decision.explain(conditionKeys);
    }

    /**
     * Throws a {@link Refusal} unless the caller may let a service act as a role. Whether the role exists is the next
     * question, for {@link #validateRole}.
     */
    public void requirePassRole(Caller caller, String role, String service) {
        if (checksCredentials()) {
            Permission permission = Permission.on(
                            "iam:PassRole", role, caller.scope().account())
                    .withFact("iam:PassedToService", service);
            if (!role.matches("arn:[^:]*:iam::" + caller.scope().account() + ":.*")) {
                throw denial(caller, permission, "Cross-account pass role is not allowed.");
            }
            require(caller, permission);
        }
    }

    public Optional<String> validateRole(String role) {
        Identities known = identities;
        return known == null || known.roles().containsKey(role) ? Optional.empty() : Optional.of(undefined(role));
    }

    /** Returns who creates what the configuration file declares. Whoever writes that file may do anything. */
    public static Caller operatorIn(Scope scope) {
        return new Caller(scope, Caller.rootOf(scope), OPERATORS_KEY, null, true);
    }

    public Actor of(Caller caller) {
        return new Actor(this, caller);
    }

    /** Returns a role as a delivery in {@code scope} acts. Its policies are looked up at each use. */
    public Actor ofRole(String role, Scope scope) {
        return new Actor(this, new Caller(scope, role, null, null, true));
    }

    @Override
    public boolean isReported(String action) {
        return Audit.isChange(action);
    }

    @Override
    public void report(Caller caller, Permission permission, @Nullable String error) {
        audit.change(caller, permission, error);
    }

    private Principal principalOf(Caller caller, Permission wanted) {
        Identities known = identities;
        if (known == null || OPERATORS_KEY.equals(caller.accessKeyId())) {
            return new Principal(caller.arn(), Map.of(), List.of(Policy.ALLOW_ALL));
        }
        String key = caller.accessKeyId();
        Identities.User user = key == null ? null : known.users().get(key);
        Principal principal = key == null ? known.roles().get(caller.arn()) : user == null ? null : user.principal();
        // A delivery that was made before there were credentials may name any role.
        if (principal == null
                || !principal.arn().equals(caller.arn())
                || !caller.arn().contains("::" + caller.scope().account() + ":")) {
            throw denial(
                    caller,
                    wanted,
                    principal == null
                            ? undefined(caller.arn())
                            : caller.arn() + " cannot act in account "
                                    + caller.scope().account());
        }
        return principal;
    }

    private static boolean isOwnersRoot(Caller caller, Permission permission) {
        return ALWAYS_ROOTS.contains(permission.action())
                && caller.arn().endsWith("::" + permission.account() + ":root");
    }

    private Refusal denial(Caller caller, Permission permission, String message) {
        String logged = message.replace(permission.resource(), permission.loggedResource());
        audit.denial(caller, permission, logged);
        return new Refusal(Refusal.Kind.DENIED, message, logged);
    }

    private static String undefined(String principal) {
        return principal + " is not defined in the server's configuration file";
    }
}
