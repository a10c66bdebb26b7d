package dev.millrace.access.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** IAM's evaluation of all the policies that apply to a request. */
public enum Decision {
    ALLOWED(""),
    DENIED_BY_IDENTITY("with an explicit deny in an identity-based policy"),
    DENIED_BY_RESOURCE("with an explicit deny in a resource-based policy"),
    NOT_ALLOWED_BY_IDENTITY("because no identity-based policy allows the ACTION action"),
    NOT_ALLOWED_BY_RESOURCE("because no resource-based policy allows the ACTION action");

    private final String reason;

    Decision(String reason) {
        this.reason = reason;
    }

    /**
     * An explicit Deny wins. Within an account, either the identity's or the resource's policy may allow a request.
     * Between accounts, both must.
     */
    public static Decision on(
            AuthorizationRequest request,
            List<Policy> ofIdentity,
            @Nullable Policy ofResource,
            String resourceAccount) {
        Effect identity = Effect.SILENT;
        for (Policy policy : ofIdentity) {
            identity = identity.and(policy.effectOn(request));
        }
        Effect resource = ofResource == null ? Effect.SILENT : ofResource.effectOn(request);
        if (identity == Effect.DENY) {
            return DENIED_BY_IDENTITY;
        }
        if (resource == Effect.DENY) {
            return DENIED_BY_RESOURCE;
        }
        boolean own = resourceAccount.equals(request.account());
        if (identity == Effect.SILENT && !(own && resource == Effect.ALLOW)) {
            return NOT_ALLOWED_BY_IDENTITY;
        }
        return own || resource != Effect.SILENT ? ALLOWED : NOT_ALLOWED_BY_RESOURCE;
    }

    /** Returns AWS's message for this denial. */
    public String explain(AuthorizationRequest request) {
        return "User: %s is not authorized to perform: %s on resource: %s %s"
                .formatted(
                        request.principal(),
                        request.action(),
                        request.resource(),
                        reason.replace("ACTION", request.action()));
    }
}
