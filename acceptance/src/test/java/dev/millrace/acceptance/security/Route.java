package dev.millrace.acceptance.security;

import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.RawClient;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;

/**
 * A valid request to one operation or route, from {@code routes.txt}. That file explains the marks.
 *
 * @param target the X-Amz-Target, or empty
 */
record Route(String service, String mark, String target, String method, String path, String body) {
    static final String NEW = "$new";

    private static final Pattern SECTION = Pattern.compile("\\[(\\S+) ?(\\S*)]");
    private static final Pattern LINE = Pattern.compile("([*!]?) *(\\w+) ?(/\\S*)? ?(.*)");

    /** Replaces each $name that has a value. */
    static List<Route> readAll(Map<String, String> values) throws IOException {
        List<Route> routes = new ArrayList<>();
        String service = "";
        String prefix = "";
        for (String line : Files.readAllLines(Repository.ROOT.resolve("acceptance/src/test/resources/routes.txt"))) {
            Matcher section = SECTION.matcher(line);
            Matcher call = LINE.matcher(Pattern.compile("\\$(\\w+)")
                    .matcher(line)
                    .replaceAll(name -> Matcher.quoteReplacement(values.getOrDefault(name.group(1), name.group()))));
            if (section.matches()) {
                service = section.group(1);
                prefix = section.group(2);
            } else if (call.matches()) {
                String body =
                        call.group(4).startsWith("{") ? Json.json(call.group(4)).toString() : call.group(4);
                routes.add(
                        call.group(3) == null
                                ? new Route(service, call.group(1), prefix + "." + call.group(2), "POST", "/", body)
                                : new Route(service, call.group(1), "", call.group(2), call.group(3), body));
            }
        }
        return routes;
    }

    Route naming(String name) {
        return new Route(service, mark, target, method, path.replace(NEW, name), body.replace(NEW, name));
    }

    static Route toOperation(String service, String target, String body) {
        return new Route(service, "", target, "POST", "/", body);
    }

    boolean creates() {
        return (path + body).contains(NEW);
    }

    boolean namesNoOwner() {
        return !mark.isEmpty();
    }

    boolean needsPermission() {
        return !mark.equals("!");
    }

    RawClient.Reply sendAs(String key, Server server) {
        return server.raw().send(signed(server, key, key, Duration.ZERO));
    }

    HttpRequest.Builder unsigned(Server server) {
        return of(addressed(server));
    }

    /** The SDK's signer signs it, by a clock that is {@code skew} ahead. */
    HttpRequest.Builder signed(Server server, String key, String secret, Duration skew) {
        return of(AwsV4HttpSigner.create()
                .sign(signing -> signing.identity(AwsCredentialsIdentity.create(key, secret))
                        .request(addressed(server))
                        .payload(ContentStreamProvider.fromUtf8String(body))
                        .putProperty(AwsV4HttpSigner.SIGNING_CLOCK, Clock.offset(Clock.systemUTC(), skew))
                        .putProperty(AwsV4HttpSigner.DOUBLE_URL_ENCODE, !service.equals("s3"))
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, service)
                        .putProperty(AwsV4HttpSigner.REGION_NAME, "us-east-1"))
                .request());
    }

    private SdkHttpRequest addressed(Server server) {
        SdkHttpRequest.Builder request = SdkHttpRequest.builder()
                .method(SdkHttpMethod.fromValue(method))
                .uri(server.endpoint().resolve(path));
        if (!target.isEmpty()) {
            request.putHeader("X-Amz-Target", target)
                    .putHeader(
                            "Content-Type",
                            "application/x-amz-json-"
                                    + (Set.of("dynamodb", "monitoring").contains(service) ? "1.0" : "1.1"));
        } else if (body.startsWith("{")) {
            request.putHeader("Content-Type", "application/json");
        } else if (body.startsWith("Action=")) {
            request.putHeader("Content-Type", "application/x-www-form-urlencoded");
        }
        return request.build();
    }

    private HttpRequest.Builder of(SdkHttpRequest described) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(described.getUri()).method(method, HttpRequest.BodyPublishers.ofString(body));
        described.forEachHeader((name, values) -> {
            if (!name.equals("Host")) {
                request.header(name, values.get(0));
            }
        });
        return request;
    }

    @Override
    public String toString() {
        return target.isEmpty() ? service + " " + method + " " + path : target;
    }
}
