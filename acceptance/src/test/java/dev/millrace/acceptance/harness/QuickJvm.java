package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How to start a JVM on the server's jar. The tests start hundreds, and most of those end within seconds. */
final class QuickJvm {
    private static final String JAVA = Program.ofJdk("java");
    private static final String NO_OPTIMISING_COMPILER = "-XX:TieredStopAtLevel=1";

    static final List<String> COMMAND = List.of(
            JAVA,
            NO_OPTIMISING_COMPILER,
            // Without the optimising compiler the default is 48 MB, which the host of many servers can fill.
            "-XX:ReservedCodeCacheSize=240m",
            "-XX:SharedArchiveFile=" + classArchive(),
            // With other classes in front of the jar, the JVM does without the archive, and would say so.
            "-Xlog:cds*=off");

    private QuickJvm() {}

    /** Returns the archive of this build's classes. The first fork that needs it makes it, and the others wait. */
    private static Path classArchive() {
        Path archive = Repository.ROOT.resolve("acceptance/target/server-classes.jsa");
        Path stamp = archive.resolveSibling("server-classes.stamp");
        try (FileChannel lock = FileChannel.open(archive.resolveSibling("server-classes.lock"), CREATE, WRITE)) {
            lock.lock();
            String build = describeBuild();
            if (!Files.exists(stamp) || !Files.readString(stamp).equals(build)) {
                writeArchive(archive);
                Files.writeString(stamp, build);
            }
            return archive;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An archive suits only the JDK and the jars that it was made from. */
    private static String describeBuild() throws IOException {
        try (Stream<Path> libraries = Files.list(Launch.JAR.resolveSibling("lib"))) {
            return Stream.concat(Stream.of(Path.of(JAVA), Launch.JAR), libraries.sorted())
                    .map(file -> file + " " + file.toFile().lastModified())
                    .toList()
                    .toString();
        }
    }

    /** Archives what the demo loads. Unlike the launcher's archive, that includes Iceberg and Parquet. */
    private static void writeArchive(Path archive) {
        Path list = Repository.newScratchDirectory().resolve("classes.list");
        String jar = Launch.JAR.toString();
        try (Program demo = new Program(
                List.of(
                        JAVA,
                        NO_OPTIMISING_COMPILER,
                        "-XX:DumpLoadedClassList=" + list,
                        "-jar",
                        jar,
                        "demo",
                        "--port",
                        "0"),
                Map.of())) {
            eventually().until(() -> demo.output().contains("Ctrl-C") || !demo.isAlive());
            demo.terminate();
        }
        Program.run(
                        JAVA,
                        "-Xshare:dump",
                        "-XX:SharedClassListFile=" + list,
                        "-XX:SharedArchiveFile=" + archive,
                        "-cp",
                        jar)
                .successfulOutput();
    }
}
