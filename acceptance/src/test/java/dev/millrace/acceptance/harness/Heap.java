package dev.millrace.acceptance.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Measures the heap of a server that has its own process. */
public final class Heap {
    /** Ends the JVM when its heap is first exhausted. Without it, a server may catch the error, retry and hide it. */
    public static final String EXIT_WHEN_EXHAUSTED = "-XX:+ExitOnOutOfMemoryError";

    private static final Pattern TOTAL = Pattern.compile("Total +\\d+ +(\\d+)");

    private Heap() {}

    /** Returns the size of the objects that survive a full collection. */
    public static long liveBytes(Server server) {
        String pid = Long.toString(server.program().handle().pid());
        String histogram =
                Program.run(Program.ofJdk("jcmd"), pid, "GC.class_histogram").successfulOutput();
        Matcher total = TOTAL.matcher(histogram);
        assertThat(total.find()).as("a total in:%n%s", histogram).isTrue();
        return Long.parseLong(total.group(1));
    }
}
