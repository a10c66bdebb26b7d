package dev.millrace.access;

import dev.millrace.wire.auth.Credential;
import java.util.Map;

/**
 * Everyone whom the configuration defines.
 *
 * @param users by access key id
 * @param roles by ARN
 * @param operatorAccount owns the server itself, and so its clock and its faults
 */
public record Identities(Map<String, User> users, Map<String, Principal> roles, String operatorAccount) {
    public record User(Credential credential, Principal principal) {}
}
