package dev.millrace.bench.rig;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Starts Millrace as its users do, through the launcher, on the sandbox's one data directory. */
public final class Millrace {
    private static final int HEALTH_TIMEOUT_MILLIS = 5_000;

    private final Sandbox sandbox;
    private final ProcessBuilder command;

    public Millrace(Sandbox sandbox) {
        this.sandbox = sandbox;
        String data = sandbox.resolve("data").toString();
        this.command = new ProcessBuilder(
                "./millrace", "serve", "--host", "127.0.0.1", "--port", "0", "--data", data, "--limits", "off");
    }

    public Millrace with(String flag, String value) {
        command.command().addAll(List.of(flag, value));
        return this;
    }

    /** Makes it a node on Kafka, with a directory of this name. */
    public Millrace on(String kafka, String directory) {
        command.command()
                .set(
                        command.command().indexOf("--data") + 1,
                        sandbox.resolve(directory).toString());
        return with("--kafka", kafka);
    }

    /** Makes it check signatures and policies. The generator's key is that of a user who may use streams and keys. */
    public Millrace withCredentials() throws IOException {
        Path config = Files.writeString(sandbox.resolve("millrace.yaml"), """
                credentials:
                  - accessKeyId: bench
                    secretAccessKey: bench
                    principal: arn:aws:iam::000000000000:user/bench
                    policies:
                      - Statement:
                          - {Effect: Allow, Action: "kinesis:*", Resource: "arn:aws:kinesis:*:000000000000:stream/bench-*"}
                          - {Effect: Allow, Action: "kms:*", Resource: "*"}
                          - {Effect: Deny, Action: "*", Resource: "*", Condition: {NotIpAddress: {"aws:SourceIp": 127.0.0.0/8}}}
                """);
        return with("--config", config.toString());
    }

    public Millrace withHeapMebibytes(int mebibytes) {
        command.environment().merge("JAVA_OPTS", "-Xmx" + mebibytes + "m", (given, heap) -> given + " " + heap);
        return this;
    }

    /** Sets the hard limit too, since the JVM raises its soft limit to that. */
    public Millrace withOpenFileLimit(int files) {
        command.command().addAll(0, List.of("sh", "-c", "ulimit -n " + files + " && exec \"$@\"", "sh"));
        return this;
    }

    public Server start() {
        Server server = Server.start(sandbox, "Millrace", command);
        return server.program().await(() -> Optional.of(server).filter(Millrace::isHealthy));
    }

    private static boolean isHealthy(Server server) {
        try {
            HttpURLConnection health = (HttpURLConnection)
                    server.endpoint().uri().resolve("/_millrace/health").toURL().openConnection(Proxy.NO_PROXY);
            health.setReadTimeout(HEALTH_TIMEOUT_MILLIS);
            int status = health.getResponseCode();
            health.disconnect();
            return status == HttpURLConnection.HTTP_OK;
        } catch (IOException notYet) {
            return false;
        }
    }
}
