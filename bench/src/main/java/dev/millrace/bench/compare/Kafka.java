package dev.millrace.bench.compare;

import dev.millrace.bench.rig.Program;
import dev.millrace.bench.rig.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Apache Kafka, at the version and with the settings in bench/kafka. */
record Kafka(String classPath) {
    static final Path SETTINGS = Path.of("bench", "kafka");

    // What Kafka's start script sets, apart from JMX, which would listen on every interface.
    private static final List<String> JVM_OPTIONS = List.of(
            "-Xms1g",
            "-Xmx1g",
            "-XX:+UseG1GC",
            "-XX:MaxGCPauseMillis=20",
            "-XX:InitiatingHeapOccupancyPercent=35",
            "-XX:+ExplicitGCInvokesConcurrent");

    static Kafka install() throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            Path classPath = sandbox.resolve("classpath");
            sandbox.run(
                    "Maven",
                    "mvn",
                    "-B",
                    "-q",
                    "-f",
                    SETTINGS.resolve("pom.xml").toString(),
                    "dependency:build-classpath",
                    "-Dmdep.outputFile=" + classPath);
            return new Kafka(Files.readString(classPath).strip());
        }
    }

    /** Starts a broker that is its own controller, and returns its address. Clients wait for it by themselves. */
    String startBroker(Sandbox sandbox) throws IOException {
        String broker;
        String controller;
        try (ServerSocket first = anyLoopbackPort();
                ServerSocket second = anyLoopbackPort()) {
            broker = "127.0.0.1:" + first.getLocalPort();
            controller = "127.0.0.1:" + second.getLocalPort();
        }
        Path settings = sandbox.resolve("server.properties");
        Files.writeString(
                settings,
                Files.readString(SETTINGS.resolve("server.properties"))
                        + """
                listeners=PLAINTEXT://%s,CONTROLLER://%s
                controller.quorum.voters=1@%s
                log.dirs=%s
                """.formatted(broker, controller, controller, sandbox.resolve("data")));
        run(sandbox, "kafka.tools.StorageTool", "format", "--cluster-id=bench", "--config=" + settings);
        Program program = sandbox.start("Kafka", java("kafka.Kafka", settings.toString()));
        // A clean shutdown takes seconds, and the data is about to be deleted.
        sandbox.closeWith(program::kill);
        return broker;
    }

    /** Runs a class or a source file to its end, and returns what it printed. */
    String run(Sandbox sandbox, String main, String... arguments) {
        return sandbox.start(main, java(main, arguments)).finish();
    }

    private ProcessBuilder java(String main, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(JVM_OPTIONS);
        // The tools print their figures in the default locale.
        command.addAll(List.of("-Duser.language=en", "-Duser.country=US", "-cp", classPath, main));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    private static ServerSocket anyLoopbackPort() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }
}
