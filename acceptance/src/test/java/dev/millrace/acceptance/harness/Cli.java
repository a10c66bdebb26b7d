package dev.millrace.acceptance.harness;

import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs the {@code millrace} command, against one endpoint. */
public record Cli(URI endpoint, Map<String, String> variables) {
    public static Cli of(Server server) {
        return at(server.endpoint());
    }

    public static Cli at(URI endpoint) {
        return new Cli(endpoint, Map.of());
    }

    /** Runs a command that talks to no server. */
    public static Program.Outcome offline(Object... words) {
        return new Program(commandOf(words), Map.of()).awaitExit();
    }

    /** Signs with the key of one of the {@link Users}. */
    public Cli as(String key) {
        return new Cli(endpoint, Map.of("AWS_ACCESS_KEY_ID", key, "AWS_SECRET_ACCESS_KEY", key));
    }

    public Program start(Object... words) {
        return launch(commandOf(words));
    }

    public Program.Outcome run(Object... words) {
        return start(words).awaitExit();
    }

    /** In the script, {@code "$@"} is the command. */
    public Program inShell(String script, Object... words) {
        return launch(Stream.concat(Stream.of("sh", "-c", script, "sh"), commandOf(words).stream())
                .toList());
    }

    private Program launch(List<String> command) {
        Map<String, String> all = new HashMap<>(variables);
        all.put("AWS_ENDPOINT_URL", endpoint.toString());
        return new Program(command, all);
    }

    public static List<String> commandOf(Object... words) {
        return Stream.of(QuickJvm.COMMAND, List.of("-jar", Launch.JAR), List.of(words))
                .flatMap(List::stream)
                .map(String::valueOf)
                .toList();
    }
}
