package dev.millrace.acceptance.harness;

import java.nio.file.Path;
import java.util.List;

/** How to start a JVM on the server's jar. The tests start hundreds, and most of those end within seconds. */
final class QuickJvm {
    /** It does without the optimising compiler, and has an archive of classes like the launcher's. */
    static final List<String> COMMAND = List.of(
            Program.ofJdk("java"),
            "-XX:TieredStopAtLevel=1",
            "-XX:SharedArchiveFile=" + archiveClasses(),
            // With other classes in front of the jar, the JVM does without the archive, and would say so.
            "-Xlog:cds*=off");

    private QuickJvm() {}

    private static Path archiveClasses() {
        Path list = Repository.newScratchDirectory().resolve("classes.list");
        Path archive = list.resolveSibling("classes.jsa");
        String java = Program.ofJdk("java");
        String jar = Launch.JAR.toString();
        Program.run(java, "-XX:DumpLoadedClassList=" + list, "-cp", jar, "dev.millrace.server.cli.CdsTrainingRun")
                .successfulOutput();
        Program.run(
                        java,
                        "-Xshare:dump",
                        "-XX:SharedClassListFile=" + list,
                        "-XX:SharedArchiveFile=" + archive,
                        "-cp",
                        jar)
                .successfulOutput();
        return archive;
    }
}
