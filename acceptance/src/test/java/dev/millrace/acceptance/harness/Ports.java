package dev.millrace.acceptance.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;

/**
 * Ports for programs that must be told one. They are below the range that the system gives to sockets with port 0, so
 * no such socket takes one while its program starts or restarts.
 *
 * <p>A JVM claims a block of ports by listening on the block's first port until it exits. So two forks, or two
 * checkouts on one machine, never get the same port.
 */
public final class Ports {
    private static final int FIRST = 10_000;
    private static final int BLOCK_SIZE = 100;
    private static final List<ServerSocket> CLAIMS = new ArrayList<>();

    private static int next = FIRST;

    private Ports() {}

    /** Returns loopback ports that were free a moment ago. */
    public static synchronized List<Integer> free(int count) {
        List<Integer> ports = new ArrayList<>();
        while (ports.size() < count) {
            int port = next++;
            boolean startsBlock = port % BLOCK_SIZE == 0;
            try {
                ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
                if (startsBlock) {
                    CLAIMS.add(socket);
                } else {
                    socket.close();
                    ports.add(port);
                }
            } catch (BindException taken) {
                if (startsBlock) {
                    next = port + BLOCK_SIZE;
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return ports;
    }
}
