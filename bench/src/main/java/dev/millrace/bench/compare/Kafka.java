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

/** Apache Kafka, with the settings in bench/kafka. */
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

    record Broker(String address, Program program) {}

    static Kafka install() throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            sandbox.run("Installing Kafka", "scripts/install-test-tools", "kafka");
            return new Kafka(Path.of(".tools", "kafka", "*").toString());
        }
    }

    /** Starts a broker that is its own controller. Clients wait for it by themselves. */
    Broker startBroker(Sandbox sandbox) throws IOException {
        int port;
        int controllerPort;
        try (ServerSocket first = anyLoopbackPort();
                ServerSocket second = anyLoopbackPort()) {
            port = first.getLocalPort();
            controllerPort = second.getLocalPort();
        }
        ProcessBuilder command = new ProcessBuilder(
                "scripts/kafka/broker",
                sandbox.resolve("kafka").toString(),
                "1",
                Integer.toString(port),
                "1@127.0.0.1:" + controllerPort,
                Files.readString(SETTINGS.resolve("server.properties")));
        command.environment().put("KAFKA_OPTS", String.join(" ", JVM_OPTIONS));
        Program program = sandbox.start("Kafka", command);
        // A clean shutdown takes seconds, and the data is about to be deleted.
        sandbox.closeWith(program::kill);
        return new Broker("127.0.0.1:" + port, program);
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
        command.addAll(List.of(
                "-Duser.language=en",
                "-Duser.country=US",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                "-cp",
                classPath,
                main));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    private static ServerSocket anyLoopbackPort() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }
}
