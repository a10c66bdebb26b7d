package dev.millrace.server.cli;

import dev.millrace.cli.options.HelpOption;
import dev.millrace.server.Server;
import dev.millrace.server.ServerSettings;
import dev.millrace.server.StartException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code millrace serve}: runs a server until the process is told to stop. */
@Command(
        name = "serve",
        description = "Run the server.",
        footer = {
            "",
            "Each option is also a variable (MILLRACE_TEST_CONTROLS) and a key in the file (test-controls). A flag wins"
                    + " over a variable, and a variable over the file."
        },
        sortOptions = false,
        abbreviateSynopsis = true)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ServeCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    @Mixin
    private ServeOptions options;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    private final Defaults defaults;
    private final Function<ServerSettings, Server> starter;

    ServeCommand(Defaults defaults, Function<ServerSettings, Server> starter) {
        this.defaults = defaults;
        this.starter = starter;
    }

    ServerSettings settings() {
        return settings(ServerSettings.sameClassPath());
    }

    ServerSettings settings(List<String> helperJava) {
        try {
            return options.settings(defaults, defaults.fill(spec), helperJava);
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage());
        }
    }

    @Override
    public Integer call() throws InterruptedException {
        ServerSettings settings = settings();
        Server server = starter.apply(settings);
        Thread onSignal = new Thread(() -> stop(server), "millrace-stop");
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            server.awaitTls();
        } catch (StartException e) {
            Runtime.getRuntime().removeShutdownHook(onSignal);
            server.close();
            throw e;
        }
        spec.commandLine().getOut().println(Banner.of(settings, server.port()));
        Thread.currentThread().join();
        return 0;
    }

    private static void stop(Server server) {
        int status = 0;
        try {
            server.close();
        } catch (RuntimeException e) {
            LOG.error("Could not stop cleanly", e);
            status = 1;
        }
        // Left alone, the JVM would exit with 143 after SIGTERM, which supervisors take for a failure.
        Runtime.getRuntime().halt(status);
    }
}
