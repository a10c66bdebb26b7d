package dev.millrace.bench.capacity;

import dev.millrace.bench.rig.Figures;
import dev.millrace.bench.rig.Figures.Figure;
import dev.millrace.bench.rig.Millrace;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import dev.millrace.bench.rig.Usage;
import java.io.IOException;

/** The time from running the launcher on an empty directory to the answer of a ListStreams, and what the server then holds. */
record StartUp(Schedule schedule, Figures figures) {
    void measure() throws IOException, InterruptedException {
        // This start is not measured. It lets the launcher build, and loads this process's SDK.
        try (Sandbox sandbox = new Sandbox()) {
            new Millrace(sandbox).start().generator().controlPlane().listStreams();
        }
        for (int round = 0; round < schedule.rounds(); round++) {
            try (Sandbox sandbox = new Sandbox()) {
                Server server = new Millrace(sandbox).start();
                server.generator().controlPlane().listStreams();
                figures.add(
                        new Figure("Empty directory: seconds to the first answer", "%.2f", "at most 1.5"),
                        server.program().secondsSinceStart());
                Thread.sleep(schedule.length().toMillis());
                Usage usage = new Usage(server.program().pid());
                figures.add(Figure.count("Idle: resident MiB"), usage.residentMebibytes());
                figures.add(Figure.count("Idle: of those, MiB that no other server shares"), usage.privateMebibytes());
            }
        }
    }
}
