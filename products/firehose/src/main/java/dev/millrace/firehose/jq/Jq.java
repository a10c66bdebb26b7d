package dev.millrace.firehose.jq;

import dev.millrace.base.ExplainedException;
import dev.millrace.base.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Runs users' jq programs in a few processes of their own, which start on demand. It is thread-safe. */
public final class Jq implements AutoCloseable {
    private static final int MAX_WORKERS =
            Math.max(2, Math.min(8, Runtime.getRuntime().availableProcessors() / 2));
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(2);

    private static final Pattern TOKEN = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|#.*|[A-Za-z_][A-Za-z0-9_]*|\\S");

    // It is fair, so that a program that keeps timing out cannot starve the others.
    private final Semaphore turns = new Semaphore(MAX_WORKERS, true);
    private final Deque<JqProcess> idle = new ArrayDeque<>();
    private final List<String> helperJava;
    private boolean closed;

    /** {@code helperJava} holds the arguments, such as a class path, with which {@code java} can run {@link JqWorker}. */
    public Jq(List<String> helperJava) {
        this.helperJava = helperJava;
    }

    /** Returns the compiler's error, if there is one. It blocks. */
    public Optional<String> validate(String program) throws IOException {
        return Optional.ofNullable(takeTurn(program, List.of()).get(0).problem());
    }

    /** Returns a result for each record. It blocks, and {@code betweenTurns} may throw to give up. */
    public List<JqResult> run(String program, List<ByteBuffer> records, Runnable betweenTurns) throws IOException {
        List<JqResult> results = new ArrayList<>(records.size());
        while (results.size() < records.size()) {
            betweenTurns.run();
            List<JqResult> turn = takeTurn(program, records.subList(results.size(), records.size()));
            if (turn.get(0).problem() != null) {
                throw new ExplainedException(
                        "The jq program cannot be compiled: " + turn.get(0).problem());
            }
            results.addAll(turn.subList(1, turn.size()));
        }
        return results;
    }

    /** Returns the literal keys of a program of the form <code>{a: ..., "b": ...}</code>, and none for other programs. */
    public static Set<String> literalKeysOf(String program) {
        List<String> tokens = TOKEN.matcher(program)
                .results()
                .map(MatchResult::group)
                .filter(token -> !token.startsWith("#"))
                .toList();
        Set<String> keys = new HashSet<>();
        int depth = 0;
        for (int index = 0; index < tokens.size(); index++) {
            String token = tokens.get(index);
            if (depth == 0 && (index > 0 || !token.equals("{"))) {
                return Set.of();
            }
            if (depth == 1 && Set.of("{", ",").contains(tokens.get(index - 1)) && token.matches("\\w+|\"[^\\\\]*\"")) {
                keys.add(token.replace("\"", ""));
            }
            depth += "{[(".contains(token) ? 1 : "}])".contains(token) ? -1 : 0;
        }
        return keys;
    }

    /** Ends the processes that have been idle for a while. */
    public synchronized void sweep() {
        while (!idle.isEmpty() && (closed || idle.getLast().isIdleFor(IDLE_TIMEOUT))) {
            idle.removeLast().end();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        sweep();
    }

    private List<JqResult> takeTurn(String program, List<ByteBuffer> records) throws IOException {
        turns.acquireUninterruptibly();
        try {
            JqProcess worker = borrow();
            try {
                return worker.takeTurn(program, records);
            } catch (IOException e) {
                worker.end();
                throw new ExplainedException(Reason.of("The process that runs jq programs has ended"), e);
            } finally {
                release(worker);
            }
        } finally {
            turns.release();
        }
    }

    private synchronized JqProcess borrow() throws IOException {
        idle.removeIf(worker -> !worker.isAlive());
        return idle.isEmpty() ? new JqProcess(helperJava) : idle.removeFirst();
    }

    private synchronized void release(JqProcess worker) {
        idle.addFirst(worker);
        sweep();
    }
}
