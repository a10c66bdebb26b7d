package dev.millrace.acceptance.harness;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A server in the host: one child JVM that all such servers share, so only the first pays for loading and compiling
 * classes. The host is not the tests' own JVM, since a server must not see the user's AWS settings.
 */
final class HostedServer extends Execution {
    private static final Program HOST = startHost();

    private final String request;

    HostedServer(List<String> flags, @Nullable Long frozenAtMillis) {
        Map<String, Object> members = new HashMap<>(Map.of("directory", directory.toString(), "flags", flags));
        members.put("frozenAtMillis", frozenAtMillis);
        request = Json.of(members).toString();
        HOST.send(request);
    }

    private static Program startHost() {
        List<String> command = new ArrayList<>(QuickJvm.COMMAND);
        command.add("-Djava.io.tmpdir=" + Repository.newScratchDirectory());
        command.addAll(Launch.testMain("ServerHostMain"));
        return Program.withInput(command);
    }

    @Override
    boolean isAlive() {
        assertThat(HOST.isAlive()).as(HOST::errors).isTrue();
        return read("status").isEmpty();
    }

    @Override
    public Program.Outcome terminate() {
        HOST.send(request);
        eventually().until(() -> !isAlive());
        return new Program.Outcome(Integer.parseInt(read("status")), output(), errors());
    }

    @Override
    public void close() {
        terminate();
    }
}
