package dev.millrace.access.policy;

/** What a policy says to a request. Of several, the latest in this order counts. */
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
