package dev.millrace.bench.rig;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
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
