package dev.millrace.access.policy;

import java.util.List;
import java.util.Locale;

/**
 * The condition keys that this server supplies. A policy that names any other key is refused, because it would not do
 * what its author expects.
 */
final class ConditionKeys {
    private static final List<String> WHOLE = List.of(
            "aws:CurrentTime",
            "aws:EpochTime",
            "aws:PrincipalAccount",
            "aws:PrincipalArn",
            "aws:PrincipalType",
            "aws:RequestedRegion",
            "aws:ResourceAccount",
            "aws:SecureTransport",
            "aws:SourceIp",
            "aws:TagKeys",
            "aws:username",
            "iam:PassedToService",
            "kms:ViaService",
            "s3:prefix");
    private static final List<String> BY_TAG = List.of("aws:PrincipalTag/", "aws:RequestTag/", "aws:ResourceTag/");

    private ConditionKeys() {}

    /** Returns the key in lower case, as IAM ignores its case. */
    static String checked(String key) {
        if (WHOLE.stream().noneMatch(key::equalsIgnoreCase)
                && BY_TAG.stream()
                        .noneMatch(start -> key.length() > start.length()
                                && key.regionMatches(true, 0, start, 0, start.length()))) {
            throw new IllegalArgumentException("The condition key " + key + " cannot be evaluated. The keys are "
                    + String.join(", ", WHOLE) + ", " + String.join("KEY, ", BY_TAG) + "KEY");
        }
        return key.toLowerCase(Locale.ROOT);
    }
}
