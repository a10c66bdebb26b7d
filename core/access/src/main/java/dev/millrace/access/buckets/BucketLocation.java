package dev.millrace.access.buckets;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import dev.millrace.objects.local.LocalBuckets;
import dev.millrace.store.Cluster;
import dev.millrace.store.State;
import dev.millrace.store.StoreException;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.BooleanSupplier;

/**
 * Records which buckets a cluster's deliveries write to: those of an S3 service, or the local buckets of one data
 * directory. Deliveries move between nodes, so a node with other buckets would scatter their objects.
 */
public record BucketLocation(State state, Cluster cluster, Buckets buckets) {
    // Only a cluster has this key, from the start of its first node.
    private static final String KEY = "server/bucket-location";
    private static final ValueFormat<Stored> FORMAT = new ValueFormat<>(Stored.class, 1);
    private static final String S3 = "s3";

    // The id is kept with the buckets, so that it moves with them.
    private static final ObjectId ID = new ObjectId(LocalBuckets.INTERNAL, "id");

    /** A stored format: {@link #S3}, or the id of local buckets. */
    private record Stored(String id) {}

    /**
     * Ties a new delivery to this node's buckets, in the transaction that creates it. Returns false if they are local and
     * there is another node.
     */
    public boolean claim(Transaction transaction) {
        if (buckets instanceof LocalBuckets && state.get(KEY).isPresent()) {
            transaction.put(KEY, FORMAT.encode(new Stored(ownId())));
            return cluster.claimAlone(transaction);
        }
        return true;
    }

    /**
     * Throws {@link StoreException} unless this node may run the cluster's deliveries. The node must have joined already,
     * so that a {@link #claim} elsewhere has either committed or will fail.
     *
     * @param localRoot the directory of local buckets, for the message
     */
    public void admitNode(BooleanSupplier deliveriesExist, Path localRoot) {
        String own = ownId();
        boolean local = !own.equals(S3);
        state.update(transaction -> {
            String recorded = state.read(KEY, transaction)
                    .map(item -> FORMAT.decode(item).id())
                    .orElse(null);
            if (own.equals(recorded)) {
                return;
            }
            if (recorded == null) {
                // Nodes of a release without the key may be delivering to their own buckets.
                require(
                        !local || !deliveriesExist.getAsBoolean() || isOnlyLiveNode(),
                        "Deliveries may write to the local buckets of another node. Stop the other nodes, and start the one that has the buckets, or give all nodes --s3-endpoint");
            } else if (recorded.equals(S3)) {
                require(
                        !deliveriesExist.getAsBoolean() && isOnlyLiveNode(),
                        "This cluster keeps its buckets in an S3 service. Start this node with the same --s3-endpoint");
            } else if (local) {
                require(
                        !deliveriesExist.getAsBoolean(),
                        "Deliveries write to the local buckets of another data directory. Start with that directory, or give all nodes --s3-endpoint."
                                + " If those buckets are lost, stop their node and write " + recorded + " into "
                                + localRoot.resolve(ID.bucket()).resolve(ID.key()));
            } else {
                require(
                        isOnlyLiveNode(),
                        "Another node has local buckets. To move the cluster to --s3-endpoint, first stop that node and any like it");
            }
            transaction.put(KEY, FORMAT.encode(new Stored(own)));
        });
    }

    /** A node that has died is waited for until its lease ends. */
    private boolean isOnlyLiveNode() {
        cluster.awaitAllNodes();
        return cluster.isAlone();
    }

    private String ownId() {
        if (!(buckets instanceof LocalBuckets local)) {
            return S3;
        }
        try {
            if (!local.confirm(ID)) {
                try (ObjectWriter out = local.write(ID, WriteOptions.NONE)) {
                    out.write((UUID.randomUUID() + "\n").getBytes(UTF_8));
                    out.commit();
                }
            }
            try (InputStream in = local.read(ID, 0)) {
                return new String(in.readAllBytes(), UTF_8).strip();
            }
        } catch (IOException e) {
            throw new StoreException("Cannot read or write the id of the local buckets", e);
        }
    }

    private static void require(boolean condition, String refusal) {
        if (!condition) {
            throw new StoreException(refusal);
        }
    }
}
