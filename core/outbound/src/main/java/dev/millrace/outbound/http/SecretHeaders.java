package dev.millrace.outbound.http;

import java.util.Map;

/** Masks a request's credentials in an error reply. AWS, for example, quotes the session token of a bad signature. */
public final class SecretHeaders {
    // A shorter value is no real credential, and masking it would garble the text.
    private static final int MIN_CHARS = 8;

    private SecretHeaders() {}

    public static String mask(String reply, Map<String, String> requestHeaders) {
        String masked = reply;
        for (Map.Entry<String, String> header : requestHeaders.entrySet()) {
            // Take the last word, to skip a scheme such as Bearer.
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
