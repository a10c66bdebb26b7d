package dev.millrace.store.kafka.nodes;

import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** The nodes that hold a lease. This is a stored format, and every release must assign the jobs in the same way. */
record LiveNodes(List<UUID> nodes) {
    static final LiveNodes NONE = new LiveNodes(List.of());

    LiveNodes with(UUID node) {
        return new LiveNodes(Stream.concat(nodes.stream(), Stream.of(node)).toList());
    }

    LiveNodes without(UUID node) {
        return new LiveNodes(nodes.stream().filter(other -> !other.equals(node)).toList());
    }

    /**
     * Rendezvous hashing: a job goes to the node with the highest hash for it. A node that joins or leaves moves only
     * its own share of the jobs.
     */
    boolean givesTo(UUID node, String job) {
        long lot = lot(node, job);
        for (UUID other : nodes) {
            if (lot(other, job) > lot) {
                return false;
            }
        }
        return nodes.contains(node);
    }

    private static long lot(UUID node, String job) {
        long mixed = node.getMostSignificantBits() ^ node.getLeastSignificantBits() ^ job.hashCode();
        for (int round = 0; round < 2; round++) {
            mixed = (mixed ^ mixed >>> 32) * 0x9e3779b97f4a7c15L;
        }
        return mixed;
    }
}
