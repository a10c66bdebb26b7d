package dev.millrace.firehose.jq;

import static java.util.Objects.requireNonNullElse;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import net.thisptr.jackson.jq.Scope;
import net.thisptr.jackson.jq.exception.JsonQueryException;

/**
 * The process that runs jq programs. A program can loop, or fill memory, inside a single step of the interpreter, and
 * Java cannot stop a thread. So it gets a small heap of its own, and the process halts if one record takes too long.
 *
 * <pre>
 * a turn, on standard input: the program, a count (4), and that many records, each after its length (4)
 * on standard output: a {@link JqResult} for the program, one for each of the first few records, and END
 * </pre>
 */
public final class JqWorker {
    /** The limit for one record. It is CPU time, so that a busy machine does not fail records. */
    private static final Duration RECORD_TIMEOUT = Duration.ofSeconds(2);

    // After this time the worker returns the remaining records, so that other streams get a turn.
    private static final Duration TURN = Duration.ofMillis(250);
    private static final long WATCH_MILLIS = 100;
    private static final int MAX_CACHED_PROGRAMS = 100;

    private final Scope library = JqProgram.library();
    private final Map<String, JqProgram> programs = new HashMap<>();
    private final DataInputStream in = new DataInputStream(new BufferedInputStream(System.in, 1 << 16));
    private final DataOutputStream out =
            new DataOutputStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16));

    // Guarded by out. It is odd while a result is being computed.
    private long phase;

    private interface Work {
        JqResult run() throws JsonQueryException;
    }

    private JqWorker() {}

    /** Runs until standard input closes, so the process ends with the server even if that is killed. */
    public static void main(String[] arguments) throws IOException {
        JqWorker worker = new JqWorker();
        long workingThread = Thread.currentThread().getId();
        Thread watchdog = new Thread(() -> worker.watch(workingThread));
        watchdog.setDaemon(true);
        watchdog.start();
        try {
            while (true) {
                worker.takeTurn();
            }
        } catch (EOFException serverHasGone) {
            // The server has gone, so the worker ends.
        }
    }

    private void takeTurn() throws IOException {
        String text = in.readUTF();
        byte[][] records = new byte[in.readInt()][];
        for (int index = 0; index < records.length; index++) {
            records[index] = new byte[in.readInt()];
            in.readFully(records[index]);
        }
        answer(() -> compile(text));
        JqProgram program = programs.get(text);
        long deadline = System.nanoTime() + TURN.toNanos();
        for (int index = 0;
                program != null && index < records.length && (index == 0 || System.nanoTime() - deadline < 0);
                index++) {
            byte[] record = records[index];
            answer(() -> program.run(record));
        }
        out.write(JqResult.END);
        out.flush();
    }

    private JqResult compile(String text) throws JsonQueryException {
        if (!programs.containsKey(text)) {
            if (programs.size() > MAX_CACHED_PROGRAMS) {
                programs.clear();
            }
            programs.put(text, new JqProgram(library, text));
        }
        return new JqResult(Map.of(), null);
    }

    private void answer(Work work) throws IOException {
        synchronized (out) {
            phase++;
        }
        JqResult result;
        try {
            result = work.run();
        } catch (JsonQueryException e) {
            String message = String.valueOf(requireNonNullElse(e.getCause(), e).getMessage());
            result = JqResult.failed(message.lines().findFirst().orElse(""));
        } catch (StackOverflowError e) {
            result = JqResult.failed("The jq program was stopped, because it recurses too deeply");
        } catch (OutOfMemoryError e) {
            result = JqResult.failed("The jq program was stopped, because it needs too much memory");
        }
        synchronized (out) {
            phase++;
            result.write(out);
        }
    }

    /**
     * Halts the process if a record takes too long. GC time counts, since a program that fills the heap spends it
     * there.
     */
    private void watch(long thread) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
        long watched = -1;
        long sinceMillis = 0;
        while (true) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(WATCH_MILLIS));
            try {
                long spentMillis = TimeUnit.NANOSECONDS.toMillis(threads.getThreadCpuTime(thread));
                for (GarbageCollectorMXBean collector : collectors) {
                    spentMillis += collector.getCollectionTime();
                }
                synchronized (out) {
                    if (phase != watched || phase % 2 == 0) {
                        watched = phase;
                        sinceMillis = spentMillis;
                    } else if (spentMillis - sinceMillis > RECORD_TIMEOUT.toMillis()) {
                        stop();
                    }
                }
            } catch (OutOfMemoryError e) {
                // The working thread will get the error too, and release the memory.
            }
        }
    }

    private void stop() {
        try {
            out.write(JqResult.STOPPED);
            out.writeUTF("The jq program was stopped, because it ran for more than 2 seconds");
            out.flush();
        } catch (IOException serverHasGone) {
            // The server has gone. The process halts anyway.
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }
}
