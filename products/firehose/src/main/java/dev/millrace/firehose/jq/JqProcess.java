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
                // The JVM's own warnings would go to standard output, among the verdicts.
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

    /** Returns the verdict on the program and then, if it is valid, those on one or more of the first records. */
    List<JqResult> takeTurn(String program, List<ByteBuffer> records) throws IOException {
        out.writeUTF(program);
        out.writeInt(records.size());
        for (ByteBuffer record : records) {
            out.writeInt(record.remaining());
            out.write(record.array(), record.arrayOffset() + record.position(), record.remaining());
        }
        out.flush();
        List<JqResult> verdicts = new ArrayList<>();
        for (int kind; (kind = in.readUnsignedByte()) != JqResult.END; ) {
            verdicts.add(JqResult.read(kind, in));
            if (kind == JqResult.STOPPED) {
                end();
                break;
            }
        }
        usedNanos = System.nanoTime();
        return verdicts;
    }

    boolean isAlive() {
        return process.isAlive();
    }

    boolean hasRestedFor(Duration time) {
        return System.nanoTime() - usedNanos > time.toNanos();
    }

    void end() {
        process.destroyForcibly().onExit().join();
    }
}
