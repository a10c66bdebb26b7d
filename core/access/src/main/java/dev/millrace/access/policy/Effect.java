package dev.millrace.access.policy;

/** The effect of a policy on a request. Among several effects, the one that is declared last here wins. */
enum Effect {
    SILENT,
    /** A resource's policy allows the caller's account, which leaves it to that account's own policies. */
    ALLOW_ACCOUNT,
    ALLOW,
    DENY;

    Effect and(Effect other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
