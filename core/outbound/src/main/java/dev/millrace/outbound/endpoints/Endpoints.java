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
 * Finds where a URL or an ARN of the API really is, and whether callers may send the server there. Its refusals are
 * IllegalArgumentExceptions with a message for the caller. It contacts nothing.
 */
public record Endpoints(RemoteSettings settings, DefaultAccounts owners) {
    private static final Pattern DOT_SEGMENT = Pattern.compile("(?i)/(\\.|%2e){1,2}(/|$)");

    /** Returns only the entries that an account may use. Entries named by an ARN all stay, since policies guard those. */
    public Endpoints forAccount(String account) {
        Map<String, Endpoint> usable = new HashMap<>(settings.endpoints());
        usable.entrySet()
                .removeIf(entry ->
                        !entry.getKey().startsWith("arn:") && !entry.getValue().serves(account, owners));
        return new Endpoints(
                new RemoteSettings(usable, settings.allowedHosts(), settings.secrets(), settings.secretsEndpoint()),
                owners);
    }

    /** Returns the operator's entry for exactly this name. */
    public Optional<Endpoint> find(String name) {
        return Optional.ofNullable(settings.endpoints().get(name));
    }

    /** {@code example} is an address of the kind that is needed. */
    public Endpoint require(String arn, String example) {
        return find(arn)
                .orElseThrow(() -> new IllegalArgumentException(
                        arn + " has no address. Give it one in the server's configuration file, as in endpoints: {\""
                                + arn + "\": \"" + example + "\"}"));
    }

    /** The longest entry that the URL starts with takes the place of that start. Without one, the URL stands. */
    public Endpoint ofUrl(String text) {
        URI url = httpUrl(text);
        Endpoint endpoint = settings.endpoints().entrySet().stream()
                .filter(entry -> startsWith(text, entry.getKey().replaceFirst("/$", "")))
                .max(Comparator.comparingInt(entry -> entry.getKey().length()))
                .map(entry -> new Endpoint(
                        entry.getValue()
                                .resolve(text.substring(
                                        entry.getKey().replaceFirst("/$", "").length()))
                                .toString(),
                        entry.getValue().login(),
                        entry.getValue().signs(),
                        Map.of()))
                .orElse(null);
        if (endpoint != null) {
            httpUrl(endpoint.address());
            return endpoint;
        }
        requireAllowed(url.getHost());
        // A signature is shown only to AWS.
        return new Endpoint(
                text,
                null,
                url.getHost().matches("(?i).*\\.(es|aoss)\\.amazonaws\\.com(\\.cn)?|.*\\.aos\\.[a-z0-9-]+\\.on\\.aws"),
                Map.of());
    }

    /** As {@link #ofUrl}, for a destination that has its own way to sign in. */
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

    /** The message quotes nothing, since a URL may hold a key. */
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
            // The same rule covers it.
        }
        throw new IllegalArgumentException(
                "An endpoint must be an HTTP URL with a host, and without a user name or a '..' in its path");
    }

    private static boolean startsWith(String url, String start) {
        return url.startsWith(start)
                && (url.length() == start.length() || "/?".indexOf(url.charAt(start.length())) >= 0);
    }
}
