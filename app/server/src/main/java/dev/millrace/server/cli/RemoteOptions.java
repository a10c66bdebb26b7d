package dev.millrace.server.cli;

import dev.millrace.cli.options.ConfigNode;
import dev.millrace.cli.options.OptionValues;
import dev.millrace.outbound.endpoints.Endpoint;
import dev.millrace.outbound.endpoints.RemoteSettings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings of {@code millrace serve} that say where destinations, Kafka sources and secrets are. */
final class RemoteOptions {
    static final String ENDPOINTS = "endpoints";
    static final String SECRETS = "secrets";

    @Option(
            names = "--allow-hosts",
            paramLabel = "HOSTS",
            description =
                    "The only hosts that destinations may name besides the file's endpoints, with commas, such as *.example.com; or none (default: any, or none if there are credentials).")
    private @Nullable String allowedHosts;

    @Option(
            names = "--secrets-endpoint",
            paramLabel = "URL",
            description =
                    "Get secrets that the file does not list through Secrets Manager's API here, signed as for --s3-endpoint.")
    private @Nullable String secretsEndpoint;

    /** Returns the settings. Invalid options throw IllegalArgumentException, with a message for the user. */
    RemoteSettings settings(ConfigFile file, boolean hasCredentials) {
        // With credentials no host is allowed by default, so that callers cannot make the server contact arbitrary
        // hosts on its network.
        String hosts = allowedHosts == null && hasCredentials ? "none" : allowedHosts;
        Map<String, Map<String, String>> secrets =
                file.section(SECRETS, secret -> Optional.of(secret.readMembers(ConfigNode::text)));
        return new RemoteSettings(
                file.section(ENDPOINTS, RemoteOptions::endpointOf),
                hosts == null ? null : hostsOf(hosts),
                secrets,
                secretsEndpoint == null ? null : OptionValues.url("--secrets-endpoint", secretsEndpoint));
    }

    private static List<String> hostsOf(String list) {
        List<String> hosts = Stream.of(list.toLowerCase(Locale.ROOT).split(",", -1))
                .map(String::strip)
                .filter(host -> !host.isEmpty() && !host.equals("none"))
                .toList();
        hosts.stream()
                .filter(host -> !host.matches("(\\*\\.)?[a-z0-9_.-]+|\\[[0-9a-f:]+]"))
                .findFirst()
                .ifPresent(host -> {
                    throw new IllegalArgumentException(
                            "--allow-hosts takes names such as logs.example.com or *.example.com, not '" + host + "'");
                });
        return hosts;
    }

    private static Optional<Endpoint> endpointOf(ConfigNode entry) {
        Map<String, ConfigNode> members = entry.isText()
                ? Map.of("url", entry)
                : entry.membersAmong("url", "username", "password", "sign", "properties", "accounts");
        Optional<String> user = ConfigNode.read(members, "username", ConfigNode::text);
        Optional<String> password = ConfigNode.read(members, "password", ConfigNode::text);
        boolean signs = ConfigNode.read(members, "sign", sign -> OptionValues.flag(sign.text(), sign.source()))
                .orElse(false);
        Map<String, String> properties = ConfigNode.read(
                        members, "properties", all -> all.readMembers(ConfigNode::text))
                .orElse(Map.of());
        Set<String> accounts = ConfigNode.read(members, "accounts", list -> accountsOf(entry, list))
                .orElse(Set.of());
        boolean hasUser = members.containsKey("username");
        if (hasUser != members.containsKey("password") || (hasUser && signs)) {
            entry.report(entry.mistake("'username' and 'password' go together, and not with 'sign'"));
        }
        if (!members.containsKey("url")) {
            throw entry.mistake("the endpoint '" + entry.key() + "' needs a url");
        }
        return ConfigNode.read(members, "url", given -> {
            String url = given.text().strip();
            if (entry.key().startsWith("http")) {
                OptionValues.url(given.source(), url);
            }
            if (!url.startsWith("http") && (hasUser || signs)) {
                throw entry.mistake("'username' and 'sign' are only for an HTTP URL");
            }
            if (members.containsKey("properties") && (url.startsWith("http") || url.startsWith("jdbc:"))) {
                throw entry.mistake("'properties' is only for Kafka's brokers");
            }
            String login = user.flatMap(name -> password.map(secret -> name + ":" + secret))
                    .orElse(null);
            return new Endpoint(url, login, signs, properties, accounts);
        });
    }

    private static Set<String> accountsOf(ConfigNode entry, ConfigNode list) {
        if (entry.key().startsWith("arn:")) {
            throw list.mistake("'accounts' is only for a URL, since policies say who may use an ARN");
        }
        List<String> accounts =
                list.entries().stream().map(account -> account.text().strip()).toList();
        if (accounts.isEmpty() || !accounts.stream().allMatch(account -> account.matches("\\d{12}"))) {
            throw list.mistake("'accounts' must list ids of 12 digits");
        }
        return Set.copyOf(accounts);
    }
}
