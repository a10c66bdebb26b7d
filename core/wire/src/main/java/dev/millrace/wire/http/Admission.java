package dev.millrace.wire.http;

import java.net.InetAddress;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Which connections a server takes.
 *
 * @param networks that they may come from; empty for any
 * @param onRefusal hears of each that is closed instead, and why. It must not block.
 */
public record Admission(List<Network> networks, int maxConnections, BiConsumer<InetAddress, String> onRefusal) {

    /** {@code open} counts this one too. */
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
