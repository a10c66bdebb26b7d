package dev.millrace.acceptance.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures the memory of a server that has its own process. */
public final class Memory {
    /** Ends the JVM when its heap is first exhausted. Without it, a server may catch the error, retry and hide it. */
    public static final String EXIT_WHEN_EXHAUSTED = "-XX:+ExitOnOutOfMemoryError";

    /** The JVM option that {@link #bytesInUse} needs. */
    public static final String TRACKING = "-XX:NativeMemoryTracking=summary";

    private Memory() {}

    /** Adds the objects that survive a full collection and the direct buffers, which hold most record bytes. */
    public static long bytesInUse(Server server) {
        return ask(server, "GC.class_histogram", "Total +\\d+ +(\\d+)")
                + 1024 * ask(server, "VM.native_memory", "Other \\(reserved=\\d+KB, committed=(\\d+)");
    }

    private static long ask(Server server, String command, String pattern) {
        String pid = Long.toString(server.program().handle().pid());
        String report = Program.run(Program.ofJdk("jcmd"), pid, command).successfulOutput();
        Matcher number = Pattern.compile(pattern).matcher(report);
        assertThat(number.find()).as("%s in:%n%s", pattern, report).isTrue();
        return Long.parseLong(number.group(1));
    }
}
