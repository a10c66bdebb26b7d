package dev.millrace.access.policy;

import java.util.List;

/** A request, as a policy sees it. */
public interface AuthorizationRequest {
    String action();

    String resource();

    /** The ARN of the caller. */
    String principal();

    /** The caller's account. */
    String account();

    /** Returns the values of a condition key, which is in lower case. There are none if the key is absent. */
    List<String> valuesOf(String key);
}
