package dev.millrace.acceptance.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Ports for programs that must be told one. They are below the range that the system gives to sockets with port 0, so
 * none of those takes one while its program starts or restarts. Each JVM counts upwards from a place of its own.
 */
public final class Ports {
    private static final int FIRST = 10_000;
    private static final int PER_JVM = 200;
    private static final int JVMS = 100;
    private static final AtomicInteger NEXT = new AtomicInteger(FIRST
            + PER_JVM * Integer.getInteger("fork", ThreadLocalRandom.current().nextInt(JVMS)));

    private Ports() {}

    /** Returns loopback ports that were free a moment ago. */
    public static List<Integer> free(int count) {
        return Stream.generate(NEXT::getAndIncrement)
                .filter(Ports::isFree)
                .limit(count)
                .toList();
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException e) {
            return false;
        }
    }
}
