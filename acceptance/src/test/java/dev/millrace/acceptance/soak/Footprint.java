package dev.millrace.acceptance.soak;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Metrics;
import dev.millrace.acceptance.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the servers hold on to, sampled once a round. In a cluster it is the sum of the nodes, since jobs move among them. */
final class Footprint {
    /** With the whole heap resident from the start, resident memory moves only with what is outside it. */
    static final List<String> JVM_OPTIONS = List.of(
            "-Xms512m",
            "-Xmx512m",
            "-XX:+AlwaysPreTouch",
            "-XX:NativeMemoryTracking=summary",
            "-XX:TieredStopAtLevel=4");

    private static final double MEBIBYTE = 1 << 20;

    private final Deployment deployment;
    private final List<Map<Resource, Double>> samples = new ArrayList<>();

    /** The slack is for what differs between two calm moments: caches, compiled code, a pool's spare threads. */
    enum Resource {
        HEAP_MIB(6),
        DIRECT_MIB(8),
        RESIDENT_MIB(32),
        THREADS(5),
        OPEN_FILES(6),
        RECORDS_MIB(12),
        STATE_ITEMS(1),
        STATE_KIB(2),
        STATE_FILES_MIB(1);

        private final double slack;

        Resource(double slack) {
            this.slack = slack;
        }
    }

    Footprint(Deployment deployment) {
        this.deployment = deployment;
    }

    /** Returns the sample as a line. */
    String sample() throws IOException {
        Map<Resource, Double> sample = new EnumMap<>(Resource.class);
        for (Node node : deployment.nodes()) {
            ofProcess(node.process().handle().pid())
                    .forEach((resource, amount) -> sample.merge(resource, amount, Double::sum));
        }
        Metrics metrics = Metrics.of(deployment.house().server());
        sample.put(Resource.STATE_ITEMS, metrics.get("state_items"));
        sample.put(Resource.STATE_KIB, metrics.get("state_bytes") / 1024);
        sample.put(Resource.STATE_FILES_MIB, deployment.bytesOfState() / MEBIBYTE);
        sample.put(Resource.RECORDS_MIB, deployment.bytesOfRecords() / MEBIBYTE);
        samples.add(sample);
        return sample.entrySet().stream()
                .map(entry -> "%s=%.1f".formatted(entry.getKey(), entry.getValue()))
                .collect(joining(" "));
    }

    private static Map<Resource, Double> ofProcess(long pid) throws IOException {
        Path process = Path.of("/proc", Long.toString(pid));
        String status = Files.readString(process.resolve("status"));
        // The histogram is of what a full collection leaves.
        String heap = jcmd(pid, "GC.class_histogram");
        return Map.of(
                Resource.HEAP_MIB, number(heap, "Total +\\d+ +(\\d+)") / MEBIBYTE,
                Resource.DIRECT_MIB,
                        number(jcmd(pid, "VM.native_memory"), "Other \\(reserved=\\d+KB, committed=(\\d+)") / 1024,
                Resource.RESIDENT_MIB, number(status, "RssAnon:\\s+(\\d+)") / 1024,
                Resource.THREADS, number(status, "Threads:\\s+(\\d+)"),
                Resource.OPEN_FILES, (double) process.resolve("fd").toFile().list().length);
    }

    private static String jcmd(long pid, String command) {
        return Program.run(Program.ofJdk("jcmd"), Long.toString(pid), command).successfulOutput();
    }

    private static double number(String text, String pattern) {
        Matcher found = Pattern.compile(pattern).matcher(text);
        assertThat(found.find()).as("%s in:%n%s", pattern, text).isTrue();
        return Double.parseDouble(found.group(1));
    }

    /** Compares the last {@code rounds} samples with as many before them, by their lowest: work under way only adds to that. */
    List<String> growing(int rounds) {
        List<String> growing = new ArrayList<>();
        for (Resource resource : Resource.values()) {
            double before = lowest(resource, samples.size() - rounds, rounds);
            double after = lowest(resource, samples.size(), rounds);
            String change = "%s went from %.1f to %.1f".formatted(resource, before, after);
            System.out.println(change);
            if (after > before + resource.slack) {
                growing.add(change);
            }
        }
        return growing;
    }

    private double lowest(Resource resource, int end, int count) {
        return samples.subList(end - count, end).stream()
                .mapToDouble(sample -> sample.get(resource))
                .min()
                .orElseThrow();
    }
}
