package dev.millrace.base;

import java.util.regex.Pattern;

/** An account in a region. Each scope has its own resources, and stored keys start with {@link #key()}. */
public record Scope(String account, String region) {
    /** The account of every caller on a server without credentials. */
    public static final String DEFAULT_ACCOUNT = "000000000000";

    private static final Pattern ACCOUNT = Pattern.compile("\\d{12}");

    // Wider than AWS's list, since people type regions such as "local". It must exclude the
    // separators of ARNs and of stored keys.
    private static final Pattern REGION = Pattern.compile("[A-Za-z0-9_-]{1,64}");

    public Scope {
        if (!ACCOUNT.matcher(account).matches()) {
            throw new IllegalArgumentException("An account id has 12 digits");
        }
        if (!REGION.matcher(region).matches()) {
            throw new IllegalArgumentException("A region has 1 to 64 letters, digits, hyphens or underscores");
        }
    }

    public String partition() {
        if (region.startsWith("cn-")) {
            return "aws-cn";
        }
        return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
    }

    public String key() {
        return account + "/" + region + "/";
    }
}
