package dev.millrace.acceptance.kcl;

import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.regions.Region;

/** Runs the KCL and the KPL in processes of their own, which can be killed and whose logs can be read. */
final class Libraries {
    static final Path EXAMPLE = Repository.ROOT.resolve("examples/kpl-kcl");
    static final StaticCredentialsProvider CREDENTIALS =
            StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test"));

    private Libraries() {}

    /** The example's class path comes first, so each library has the dependencies that its users get. */
    static Program start(Class<?> main, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Program.ofJdk("java"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Djava.io.tmpdir=" + Repository.newScratchDirectory(),
                "-Dslf4j.provider=org.slf4j.simple.SimpleServiceProvider",
                "-Dorg.slf4j.simpleLogger.showDateTime=true",
                "-cp",
                Files.readString(EXAMPLE.resolve("target/classpath"))
                        + File.pathSeparator
                        + System.getProperty("java.class.path"),
                main.getName()));
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return new Program(command, Map.of());
    }

    static <B extends AwsClientBuilder<B, ?>> B at(int port, B builder) {
        return builder.endpointOverride(URI.create("http://127.0.0.1:" + port))
                .region(Region.US_EAST_1)
                .credentialsProvider(CREDENTIALS);
    }

    /** Returns the errors in a program's log, and the warnings that are about metrics. */
    static List<String> problemsLoggedBy(Program program) {
        return program.errors()
                .lines()
                .filter(line -> line.matches(".*( ERROR |\\[error]| WARN .*(?i:cloudwatch|\\.metrics\\.|upload)).*"))
                .toList();
    }
}
