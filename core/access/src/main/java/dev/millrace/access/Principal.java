package dev.millrace.access;

import dev.millrace.access.policy.Policy;
import java.util.List;
import java.util.Map;

/** A user or a role, as the configuration defines it. */
public record Principal(String arn, Map<String, String> tags, List<Policy> policies) {}
