package dev.millrace.server.cli;

import static java.util.stream.Collectors.toMap;

import dev.millrace.delivery.remote.Endpoint;
import dev.millrace.delivery.remote.RemoteSettings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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

    /** Its mistakes are IllegalArgumentExceptions, with a message for the user. */
    RemoteSettings settings(ConfigFile file, boolean hasCredentials) {
        // Callers of several teams must not be able to send the server to any host of its network.
        String hosts = allowedHosts == null && hasCredentials ? "none" : allowedHosts;
        return new RemoteSettings(
                file.section(ENDPOINTS).stream().collect(toMap(Section::key, RemoteOptions::endpointOf)),
                hosts == null ? null : hostsOf(hosts),
                file.section(SECRETS).stream().collect(toMap(Section::key, RemoteOptions::textsOf)),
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

    private static Endpoint endpointOf(Section entry) {
        Map<String, Section> members = entry.isText()
                ? Map.of("url", entry)
                : entry.membersAmong("url", "username", "password", "sign", "properties", "accounts");
        Section url = members.get("url");
        Section user = members.get("username");
        Section password = members.get("password");
        Section sign = members.get("sign");
        Section properties = members.get("properties");
        if (url == null) {
            throw entry.mistake("the endpoint '" + entry.key() + "' needs a url");
        }
        if (entry.key().startsWith("http")) {
            OptionValues.url(url.source(), url.text());
        }
        boolean signs = sign != null && OptionValues.flag(sign.text(), sign.source());
        if ((user == null) != (password == null) || (user != null && signs)) {
            throw entry.mistake("'username' and 'password' go together, and not with 'sign'");
        }
        boolean isHttp = url.text().strip().startsWith("http");
        if (!isHttp && (user != null || signs)) {
            throw entry.mistake("'username' and 'sign' are only for an HTTP URL");
        }
        if (properties != null && (isHttp || url.text().strip().startsWith("jdbc:"))) {
            throw entry.mistake("'properties' is only for Kafka's brokers");
        }
        return new Endpoint(
                url.text().strip(),
                user == null || password == null ? null : user.text() + ":" + password.text(),
                signs,
                properties == null ? Map.of() : textsOf(properties),
                accountsOf(entry, members.get("accounts")));
    }

    private static Set<String> accountsOf(Section entry, @Nullable Section list) {
        if (list == null) {
            return Set.of();
        }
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

    private static Map<String, String> textsOf(Section section) {
        return section.members().stream().collect(toMap(Section::key, Section::text));
    }
}
