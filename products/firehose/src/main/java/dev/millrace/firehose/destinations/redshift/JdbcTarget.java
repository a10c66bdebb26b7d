package dev.millrace.firehose.destinations.redshift;

import static java.util.Objects.requireNonNull;

import dev.millrace.outbound.endpoints.Endpoint;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.http.OutboundClient;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Properties;

/**
 * The database behind a ClusterJDBCURL. Redshift speaks PostgreSQL's protocol, so one driver serves both.
 *
 * @param isPostgres whether the operator has mapped the URL to a {@code jdbc:postgresql:} one
 * @param isMapped whether the URL comes from the operator's endpoints, and so sets its own TLS options
 */
record JdbcTarget(String url, boolean isPostgres, boolean isMapped) {
    private static final String SCHEME = "jdbc:postgresql:";
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    static final Duration LOAD_TIMEOUT = Duration.ofMinutes(30);

    /** Throws IllegalArgumentException with a message for the caller. */
    static JdbcTarget of(String clusterUrl, Endpoints endpoints) {
        Optional<String> mapped = endpoints.find(clusterUrl).map(Endpoint::address);
        JdbcTarget database = new JdbcTarget(
                mapped.orElse(clusterUrl).replaceFirst("^jdbc:redshift:", SCHEME),
                mapped.orElse("").startsWith(SCHEME),
                mapped.isPresent());
        List<String> hosts = database.hosts();
        if (mapped.isEmpty()) {
            hosts.forEach(endpoints::requireAllowed);
        }
        return database;
    }

    Connection connect(String user, String password, OutboundClient client) throws SQLException, IOException {
        for (String host : hosts()) {
            client.requireAllowed(host);
        }
        Properties properties = new Properties();
        properties.setProperty("user", user);
        properties.setProperty("password", password);
        properties.setProperty("ApplicationName", "Millrace");
        properties.setProperty("connectTimeout", Long.toString(CONNECT_TIMEOUT.toSeconds()));
        properties.setProperty("socketTimeout", Long.toString(LOAD_TIMEOUT.toSeconds()));
        properties.setProperty("maxResultBuffer", "1M");
        // The details of a server's error may quote rows.
        properties.setProperty("logServerErrorDetail", "false");
        if (!isMapped) {
            properties.setProperty("sslmode", "verify-full");
            properties.setProperty("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
        }
        return requireNonNull(new org.postgresql.Driver().connect(url, properties));
    }

    private List<String> hosts() {
        Properties parsed = org.postgresql.Driver.parseURL(url, new Properties());
        if (parsed == null) {
            throw new IllegalArgumentException(
                    "The address of ClusterJDBCURL must have the form jdbc:postgresql://HOST:PORT/DATABASE");
        }
        return List.of(parsed.getProperty("PGHOST").split(",", -1));
    }

    /** Omits the URL, which may hold a password. */
    @Override
    public String toString() {
        return "a database";
    }
}
