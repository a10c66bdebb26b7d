package dev.millrace.bench;

import java.util.ArrayDeque;
import java.util.Deque;

/** Runs clean-up actions, latest first, when it is closed or when the process is interrupted. */
public final class Cleanup implements AutoCloseable {
    private final Deque<Runnable> steps = new ArrayDeque<>();
    private final Thread onInterrupt = new Thread(this::undo, "cleanup");

    public Cleanup() {
        Runtime.getRuntime().addShutdownHook(onInterrupt);
    }

    public synchronized void add(Runnable step) {
        steps.push(step);
    }

    @Override
    public void close() {
        undo();
        try {
            Runtime.getRuntime().removeShutdownHook(onInterrupt);
        } catch (IllegalStateException alreadyExiting) {
            // The hook has started, and has nothing left to do.
        }
    }

    private synchronized void undo() {
        while (!steps.isEmpty()) {
            steps.pop().run();
        }
    }
}
