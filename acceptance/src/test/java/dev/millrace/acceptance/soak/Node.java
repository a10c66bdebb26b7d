package dev.millrace.acceptance.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Ports;
import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Server;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** One server, which comes back on the same port and data after each kill. */
final class Node implements AutoCloseable {
    private final Launch launch;
    private final Server first;
    private final List<Server> lives = new ArrayList<>();

    Node(Launch launch) {
        this.launch = launch.with("--port", Ports.free(1).get(0));
        first = launch.start();
        lives.add(first);
    }

    /** Its clients go on working through kills, since only the process is ended. */
    Server clients() {
        return first;
    }

    Program process() {
        return lives.get(lives.size() - 1).program();
    }

    void kill() {
        assertThat(process().handle().isAlive())
                .as("a node that nobody killed, after:%n%s", process().errors())
                .isTrue();
        process().close();
    }

    void start() {
        lives.add(launch.start());
    }

    int kills() {
        return lives.size() - 1;
    }

    /** Returns the lines of its logs that no outage explains. */
    List<String> defects() {
        Pattern defect = Pattern.compile(
                "OutOf\\w*MemoryError|StackOverflowError|NullPointerException|IndexOutOfBounds|"
                        + "ClassCastException|ConcurrentModification|IllegalReferenceCount|IllegalStateException|expiredRecords=|A call failed|Stored data is damaged");
        return lives.stream()
                .flatMap(life -> life.log().lines())
                .filter(defect.asPredicate())
                .toList();
    }

    @Override
    public void close() {
        lives.forEach(Server::close);
    }
}
