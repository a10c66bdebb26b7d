package dev.millrace.outbound.endpoints;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Maps a URL or an ARN in a request to its real address, and checks that callers may send the server there. It contacts
 * nothing. A refusal is an IllegalArgumentException with a message for the caller.
 */
public record Endpoints(RemoteSettings settings, DefaultAccounts defaultAccounts) {
    private static final Pattern AWS_SEARCH_HOST =
            Pattern.compile("(?i).*\\.(es|aoss)\\.amazonaws\\.com(\\.cn)?|.*\\.aos\\.[a-z0-9-]+\\.on\\.aws");
    private static final Pattern DOT_SEGMENT = Pattern.compile("(?i)/(\\.|%2e){1,2}(/|$)");

    /** Returns only the entries that an account may use. Entries named by an ARN all stay, since policies guard those. */
    public Endpoints forAccount(String account) {
        Map<String, Endpoint> usable = new HashMap<>(settings.endpoints());
        usable.entrySet()
                .removeIf(entry ->
                        !entry.getKey().startsWith("arn:") && !entry.getValue().serves(account, defaultAccounts));
        return new Endpoints(
                new RemoteSettings(usable, settings.allowedHosts(), settings.secrets(), settings.secretsEndpoint()),
                defaultAccounts);
    }

    /** Returns the operator's entry for exactly this name. */
    public Optional<Endpoint> find(String name) {
        return Optional.ofNullable(settings.endpoints().get(name));
    }

    /** Returns the entry for an ARN. {@code example} is the sample address for the error message. */
    public Endpoint require(String arn, String example) {
        return find(arn)
                .orElseThrow(() -> new IllegalArgumentException(
                        arn + " has no address. Give it one in the server's configuration file, as in endpoints: {\""
                                + arn + "\": \"" + example + "\"}"));
    }

    /**
     * Replaces the longest prefix that has an entry. With {@code https://a.example: http://127.0.0.1:8080}, a call to
     * {@code https://a.example/v1} goes to {@code http://127.0.0.1:8080/v1}. Without an entry, the host must be
     * allowed.
     */
    public Endpoint ofUrl(String text) {
        URI url = httpUrl(text);
        String name = settings.endpoints().keySet().stream()
                .filter(key -> startsWith(text, key.replaceFirst("/$", "")))
                .max(Comparator.comparingInt(String::length))
                .orElse(null);
        if (name != null) {
            Endpoint entry = find(name).orElseThrow();
            String address = entry.resolve(
                            text.substring(name.replaceFirst("/$", "").length()))
                    .toString();
            httpUrl(address);
            return new Endpoint(address, entry.login(), entry.signs(), Map.of());
        }
        requireAllowed(url.getHost());
        // Without an entry, only calls to AWS's own search domains are signed.
        return new Endpoint(text, null, AWS_SEARCH_HOST.matcher(url.getHost()).matches(), Map.of());
    }

    /** As {@link #ofUrl}, for a destination that authenticates in its own way. */
    public Endpoint ofUrlWithoutLogin(String text) {
        Endpoint endpoint = ofUrl(text);
        if (endpoint.login() != null || (endpoint.signs() && !endpoint.address().equals(text))) {
            throw new IllegalArgumentException(
                    "The URL's entry in the server's endpoints has 'username' or 'sign', which this destination does not use");
        }
        return endpoint;
    }

    public void requireAllowed(String host) {
        String name = host.toLowerCase(Locale.ROOT);
        List<String> allowed = settings.allowedHosts();
        if (allowed != null
                && allowed.stream()
                        .noneMatch(entry ->
                                entry.startsWith("*.") ? name.endsWith(entry.substring(1)) : name.equals(entry))) {
            throw new IllegalArgumentException("The host " + host
                    + " is neither among the server's --allow-hosts nor in its endpoints for this account");
        }
    }

    /** Parses an HTTP URL. The error message does not quote it, since a URL may hold a key. */
    public static URI httpUrl(String text) {
        try {
            URI url = new URI(text);
            if (Set.of("http", "https").contains(String.valueOf(url.getScheme()))
                    && url.getHost() != null
                    && url.getPort() <= 0xffff
                    && url.getUserInfo() == null
                    && !DOT_SEGMENT.matcher(url.getRawPath()).find()) {
                return url;
            }
        } catch (URISyntaxException e) {
            // It is reported below.
        }
        throw new IllegalArgumentException(
                "An endpoint must be an HTTP URL with a host, and without a user name or a '..' in its path");
    }

    private static boolean startsWith(String url, String start) {
        return url.startsWith(start)
                && (url.length() == start.length() || "/?".indexOf(url.charAt(start.length())) >= 0);
    }
}
