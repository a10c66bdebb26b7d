package dev.millrace.outbound.http;

import java.util.Map;

/** Keeps a request's credentials out of the error that it gets. AWS, for one, quotes the session token of a bad signature. */
public final class SecretHeaders {
    // A shorter value is no real credential, and masking it would garble the text.
    private static final int MIN_CHARS = 8;

    private SecretHeaders() {}

    public static String mask(String reply, Map<String, String> requestHeaders) {
        String masked = reply;
        for (Map.Entry<String, String> header : requestHeaders.entrySet()) {
            // The last word leaves out a scheme, such as Bearer.
            String secret = header.getValue().substring(header.getValue().lastIndexOf(' ') + 1);
            if (isSecret(header.getKey()) && secret.length() >= MIN_CHARS) {
                masked = masked.replace(secret, "***");
            }
        }
        return masked;
    }

    private static boolean isSecret(String name) {
        return name.equalsIgnoreCase("Authorization") || name.equalsIgnoreCase("X-Amz-Security-Token");
    }
}
