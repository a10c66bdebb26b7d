package dev.millrace.outbound.endpoints;

import java.net.URI;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The address that the operator has mapped a URL or an ARN to, and how the server authenticates there.
 *
 * @param address an HTTP URL, a JDBC URL or Kafka's bootstrap servers
 * @param login {@code USER:PASSWORD}, for HTTP Basic
 * @param signs whether calls are signed with the server's own credentials
 * @param properties for Kafka's client
 * @param accounts the accounts that may use it; empty for the {@link DefaultAccounts}
 */
public record Endpoint(
        String address, @Nullable String login, boolean signs, Map<String, String> properties, Set<String> accounts) {
    public Endpoint(String address, @Nullable String login, boolean signs, Map<String, String> properties) {
        this(address, login, signs, properties, Set.of());
    }

    /** Returns the URL of a path below the address. */
    public URI resolve(String path) {
        return URI.create(path.isEmpty() ? address : address.replaceFirst("/$", "") + path);
    }

    boolean serves(String account, DefaultAccounts defaultAccounts) {
        return accounts.isEmpty() ? defaultAccounts.include(account) : accounts.contains(account);
    }

    /** Omits every component, since any may hold a secret. */
    @Override
    public String toString() {
        return "an endpoint";
    }
}
