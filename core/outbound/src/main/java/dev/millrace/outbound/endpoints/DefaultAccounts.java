package dev.millrace.outbound.endpoints;

/**
 * The accounts that may use an entry of the configuration file that names no account. Not all accounts may: a caller
 * chooses the account in the ARN that policies check, and could otherwise get around the policies.
 */
public interface DefaultAccounts {
    boolean include(String account);
}
