package dev.millrace.outbound.endpoints;

/**
 * Says whose the entries of the configuration file are that name no account. A caller chooses the account in the ARN
 * that policies see, so a bare name that served all accounts would escape them.
 */
public interface DefaultAccounts {
    /** Whether such entries are this account's. */
    boolean include(String account);
}
