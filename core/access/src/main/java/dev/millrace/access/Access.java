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
 * Authenticates callers, and decides what callers and roles may do.
 *
 * <p>Until {@link Identities} are defined, every caller is the root of one account, and every role may do anything in
 * that account. Resource policies apply in either case.
 */
public final class Access implements Guard {
    // An account's root may always call these, as on S3, so that no policy can lock an account out of its own resource.
    private static final Set<String> ALWAYS_ROOTS =
            Set.of("kinesis:GetResourcePolicy", "kinesis:PutResourcePolicy", "kinesis:DeleteResourcePolicy");

    // No request can carry this key id: the id in a signature ends at a slash, and the id in HTTP Basic ends at a
    // colon.
    private static final String OPERATORS_KEY = "configuration:/";

    private final Callers callers;
    private final Audit audit;
    private final InstantSource realClock;
    private final Map<String, ResourceAttributes.Source> attributeSources = new ConcurrentHashMap<>();
    private volatile @Nullable Identities identities;

    public Access(Audit audit, InstantSource realClock) {
        this.callers = new Callers(realClock);
        this.audit = audit;
        this.realClock = realClock;
    }

    /** Replaces the identities. The first call turns credential checks on, and they stay on. */
    public void define(Identities latest) {
        identities = latest;
    }

    public boolean checksCredentials() {
        return identities != null;
    }

    /** Registers the source of the tags and policies of a service's resources. */
    public void registerAttributes(String service, ResourceAttributes.Source attributes) {
        attributeSources.put(service, attributes);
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

    /** Checks a permission without writing to the audit log. Use it where a denial does not fail the call. */
    public boolean allows(Caller caller, Permission permission) {
        return reasonToDeny(caller, permission) == null;
    }

    private @Nullable String reasonToDeny(Caller caller, Permission permission) {
        Principal principal = principalOf(caller, permission);
        Arn arn = permission.regional();
        ResourceAttributes.Source source = arn == null ? null : attributeSources.get(arn.service());
        ResourceAttributes attributes = arn == null || source == null ? null : source.of(arn);
        Policy ofResource = attributes == null || isOwnersRoot(caller, permission) ? null : attributes.policy();
        RequestContext context = new RequestContext(caller, principal.tags(), permission, attributes, realClock);
        Decision decision = Decision.on(context, principal.policies(), ofResource, permission.account());
        return decision == Decision.ALLOWED ? null : decision.explain(context);
    }

    /**
     * Throws a {@link Refusal} unless the caller may pass the role to the service. {@link #validateRole} checks that
     * the role exists.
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

    /**
     * Returns the caller that creates the resources declared in the configuration file. This caller may do anything.
     */
    public static Caller operatorIn(Scope scope) {
        return new Caller(scope, Caller.rootOf(scope), OPERATORS_KEY, null, true);
    }

    public Actor of(Caller caller) {
        return new Actor(this, caller);
    }

    /**
     * Returns the actor for a delivery that runs under a role in {@code scope}. The role's policies are looked up at
     * each use.
     */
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
        // A delivery that was created before credentials were configured may name a role that does not exist.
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
