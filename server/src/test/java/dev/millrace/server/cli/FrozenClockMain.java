package dev.millrace.server.cli;

import java.time.Instant;
import java.time.InstantSource;

/** The {@code millrace} command with a real clock that stands still. The acceptance tests run it. */
public final class FrozenClockMain {
    private static final Instant NOW = Instant.ofEpochMilli(Long.getLong("frozenAtMillis"));

    private FrozenClockMain() {}

    public static void main(String[] arguments) {
        System.exit(Main.commandLine(System.getenv(), InstantSource.fixed(NOW)).execute(arguments));
    }
}
