package dev.millrace.firehose.jq;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The server's end of one {@link JqWorker}. It is used by one thread at a time. */
final class JqProcess {
    private final Process process;
    private final DataOutputStream out;
    private final DataInputStream in;
    private long usedNanos = System.nanoTime();

    JqProcess(List<String> helperJava) throws IOException {
        List<String> words = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx128m",
                "-Xss16m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                // The JVM's own warnings would go to standard output, among the results.
                "-Xlog:disable",
                "-XX:+DisplayVMOutputToStderr"));
        words.addAll(helperJava);
        words.add(JqWorker.class.getName());
        ProcessBuilder command = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.DISCARD);
        // A program can read its environment, and the server's holds credentials.
        command.environment().clear();
        process = command.start();
        out = new DataOutputStream(new BufferedOutputStream(process.getOutputStream(), 1 << 16));
        in = new DataInputStream(process.getInputStream());
    }

    /** Returns the result of compiling. If that succeeds, the results for one or more of the first records follow. */
    List<JqResult> takeTurn(String program, List<ByteBuffer> records) throws IOException {
        out.writeUTF(program);
        out.writeInt(records.size());
        for (ByteBuffer record : records) {
            out.writeInt(record.remaining());
            out.write(record.array(), record.arrayOffset() + record.position(), record.remaining());
        }
        out.flush();
        List<JqResult> results = new ArrayList<>();
        for (int kind; (kind = in.readUnsignedByte()) != JqResult.END; ) {
            results.add(JqResult.read(kind, in));
            if (kind == JqResult.STOPPED) {
                end();
                break;
            }
        }
        usedNanos = System.nanoTime();
        return results;
    }

    boolean isAlive() {
        return process.isAlive();
    }

    boolean isIdleFor(Duration time) {
        return System.nanoTime() - usedNanos > time.toNanos();
    }

    void end() {
        process.destroyForcibly().onExit().join();
    }
}
