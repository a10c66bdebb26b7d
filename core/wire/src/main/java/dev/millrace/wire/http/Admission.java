package dev.millrace.wire.http;

import java.net.InetAddress;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Decides which connections a server accepts.
 *
 * @param networks the allowed source networks, or empty for any
 * @param onRefusal is told of each refused connection, and why. It must not block.
 */
public record Admission(List<Network> networks, int maxConnections, BiConsumer<InetAddress, String> onRefusal) {

    /** {@code open} is the number of open connections, including this one. */
    boolean admits(InetAddress source, int open) {
        if (!networks.isEmpty() && networks.stream().noneMatch(network -> network.contains(source.getAddress()))) {
            onRefusal.accept(source, "It is not from an allowed network");
            return false;
        }
        if (open > maxConnections) {
            onRefusal.accept(source, maxConnections + " connections are open already");
            return false;
        }
        return true;
    }
}
