package dev.millrace.access;

import dev.millrace.wire.auth.Credential;
import java.util.Map;

/**
 * The users and roles that the configuration defines.
 *
 * @param users by access key id
 * @param roles by ARN
 * @param operatorAccount the account that owns the server, and so may move its clock and set faults
 */
public record Identities(Map<String, User> users, Map<String, Principal> roles, String operatorAccount) {
    public record User(Credential credential, Principal principal) {}
}
