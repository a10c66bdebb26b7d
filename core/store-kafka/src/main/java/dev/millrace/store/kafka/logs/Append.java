package dev.millrace.store.kafka.logs;

import dev.millrace.base.Futures;
import dev.millrace.store.Entry;
import dev.millrace.store.Receipt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** One append in flight: its entries grouped into chunks, and the outcome of each chunk. */
final class Append {
    private final List<Entry> entries;
    private final int dataKey;
    private final List<Piece> pieces = new ArrayList<>();
    private final Map<Integer, Piece> lastByShard = new HashMap<>();
    private final Piece[] pieceOfEntry;

    /** The entries of one chunk. */
    private static final class Piece {
        final int shard;
        final List<Entry> entries = new ArrayList<>();
        final CompletableFuture<Long> offset = new CompletableFuture<>();
        int bytes;
        // The position of its next entry, or what the receipt says of all of them.
        long position;

        Piece(int shard) {
            this.shard = shard;
        }

        boolean hasRoomFor(Entry entry) {
            return entries.size() < Positions.MAX_RECORDS_PER_CHUNK && bytes + entry.size() <= Chunk.MAX_BYTES;
        }
    }

    interface Sender {
        void send(int partition, byte[] chunk, CompletableFuture<Long> offset);
    }

    Append(List<Entry> entries, int dataKey) {
        this.entries = entries;
        this.dataKey = dataKey;
        pieceOfEntry = new Piece[entries.size()];
        for (int index = 0; index < entries.size(); index++) {
            Entry entry = entries.get(index);
            Piece piece = lastByShard.get(entry.shard());
            if (piece == null || !piece.hasRoomFor(entry)) {
                piece = new Piece(entry.shard());
                pieces.add(piece);
                lastByShard.put(entry.shard(), piece);
            }
            piece.entries.add(entry);
            piece.bytes += Chunk.RECORD_HEADER_BYTES + entry.size();
            pieceOfEntry[index] = piece;
        }
    }

    Set<Integer> shards() {
        return lastByShard.keySet();
    }

    /** Completes once each chunk is stored or has failed. */
    CompletableFuture<Void> send(Layout layout, Sender sender) {
        CompletableFuture<Long> refusal = null;
        for (Piece piece : pieces) {
            Slot slot = layout.slot(piece.shard);
            if (slot.end() != Slot.OPEN) {
                piece.offset.complete(Long.MAX_VALUE);
            } else if (refusal != null) {
                // The producer has already timed out once, and would do so again for each remaining chunk.
                piece.offset.completeExceptionally(failureOf(refusal));
            } else {
                sender.send(slot.partition(), Chunk.encode(dataKey, piece.entries), piece.offset);
                refusal = piece.offset.isCompletedExceptionally() ? piece.offset : null;
            }
        }
        return CompletableFuture.allOf(
                        pieces.stream().map(piece -> piece.offset).toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> {
                    if (pieces.stream().allMatch(piece -> piece.offset.isCompletedExceptionally())) {
                        throw new CompletionException(Futures.causeOf(failure));
                    }
                    return null;
                });
    }

    /** Builds the receipt. {@code confirmed} is the layout that the fence returned after sending completed. */
    Receipt receipt(Layout confirmed, long arrivalMillis) {
        for (Piece piece : pieces) {
            if (piece.offset.isCompletedExceptionally()) {
                piece.position = Receipt.FAILED;
            } else {
                long offset = piece.offset.join();
                piece.position = confirmed.slot(piece.shard).endsBy(offset) ? Receipt.SEALED : Positions.of(offset);
            }
        }
        long[] positions = new long[entries.size()];
        for (int index = 0; index < positions.length; index++) {
            Piece piece = pieceOfEntry[index];
            positions[index] = piece.position > 0 ? piece.position++ : piece.position;
        }
        return new Receipt(positions, arrivalMillis);
    }

    private static Throwable failureOf(CompletableFuture<Long> failed) {
        return failed.handle((offset, failure) -> failure).join();
    }
}
