package dev.millrace.server.cli;

import dev.millrace.cli.options.HelpOption;
import dev.millrace.server.Server;
import dev.millrace.server.ServerSettings;
import dev.millrace.server.StartException;
import dev.millrace.server.demo.Demo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.concurrent.Callable;
import org.apache.commons.io.file.PathUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code millrace demo}: runs a server on a temporary directory, and takes events through it into a table. */
@Command(name = "demo", description = "Deliver sample events to an Iceberg table, and show the result.")
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
final class DemoCommand implements Callable<Integer> {
    @Option(
            names = "--port",
            paramLabel = "PORT",
            defaultValue = "4567",
            description = "Port to serve on; 0 picks a free one (default: 4567).")
    private int port;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    private final InstantSource realClock;

    DemoCommand(InstantSource realClock) {
        this.realClock = realClock;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (port < 0 || port > 0xffff) {
            throw new ParameterException(spec.commandLine(), "--port must be from 0 to 65535, not " + port);
        }
        Path data = Files.createTempDirectory("millrace-demo-");
        Server server;
        try {
            server = new Server(
                    ServerSettings.plain(
                            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port), data),
                    realClock);
        } catch (StartException e) {
            delete(data);
            throw e;
        }
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> {
                            server.close();
                            delete(data);
                        },
                        "millrace-stop"));
        new Demo(
                        URI.create("http://127.0.0.1:" + server.port()),
                        server.buckets(),
                        server.catalogs(),
                        realClock,
                        spec.commandLine().getOut())
                .run(data.resolve("buckets"));
        Thread.currentThread().join();
        return 0;
    }

    private static void delete(Path directory) {
        try {
            PathUtils.deleteDirectory(directory);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
