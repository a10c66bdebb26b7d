package dev.millrace.bench.capacity;

import dev.millrace.bench.rig.Figures;
import dev.millrace.bench.rig.Figures.Figure;
import dev.millrace.bench.rig.Millrace;
import dev.millrace.bench.rig.Sandbox;
import dev.millrace.bench.rig.Schedule;
import dev.millrace.bench.rig.Server;
import java.io.IOException;

/** The time from running the launcher on an empty directory to the answer of a ListStreams. */
record StartUp(Schedule schedule, Figures figures) {
    void measure() throws IOException {
        // Uncounted: it lets the launcher build, and loads this process's SDK.
        secondsToFirstAnswer();
        for (int round = 0; round < schedule.rounds(); round++) {
            figures.add(
                    new Figure("Empty directory: seconds to the first answer", "%.2f", "at most 1.5"),
                    secondsToFirstAnswer());
        }
    }

    private static double secondsToFirstAnswer() throws IOException {
        try (Sandbox sandbox = new Sandbox()) {
            Server server = new Millrace(sandbox).start();
            server.generator().controlPlane().listStreams();
            return server.program().secondsSinceStart();
        }
    }
}
