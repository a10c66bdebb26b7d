package dev.millrace.server.cli;

import dev.millrace.server.ServerSettings;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** What a server prints once it is ready: its endpoint, and a command to paste. */
final class Banner {
    private static final Pattern SHELL_SAFE = Pattern.compile("[\\w./:-]+");

    private Banner() {}

    static String endpointOf(ServerSettings settings, int port) {
        InetSocketAddress address = settings.address();
        String host = address.getAddress().isAnyLocalAddress() ? "127.0.0.1" : address.getHostString();
        return (settings.requireTls() ? "https://" : "http://") + NetUtil.toSocketAddressString(host, port);
    }

    static String of(ServerSettings settings, int port) {
        String endpoint = endpointOf(settings, port);
        Path data = settings.data().toAbsolutePath().normalize();
        String trust = settings.requireTls() && settings.tls() == null
                ? " --ca-bundle " + quoted(data.resolve("tls/cert.pem").toString())
                : "";
        String credentials = settings.security().identities() == null
                ? "AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test"
                : "AWS_ACCESS_KEY_ID=YOUR_KEY AWS_SECRET_ACCESS_KEY=YOUR_SECRET";
        return """
                Millrace is listening on %s
                Its data is in %s. Try:

                  export %s AWS_DEFAULT_REGION=us-east-1
                  aws --endpoint-url %s%s kinesis create-stream --stream-name demo --shard-count 1
                """.formatted(
                endpoint, settings.kafka() == null ? data : settings.kafka(), credentials, quoted(endpoint), trust);
    }

    private static String quoted(String word) {
        return SHELL_SAFE.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
