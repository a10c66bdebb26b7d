package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.SourceRecord;

import static java.util.stream.Collectors.toSet;

import dev.millrace.base.spill.PartitionedSpill;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads some staged buffers, on any threads. Their records are mixed in the log, so several are sorted out first. */
final class SpoolReader implements Closeable {
    private final Log log;
    private final List<SpoolState.Run> runs;
    private final List<SpoolState.Buffer> buffers;
    private final Path scratch;
    private final List<ReadAhead.Damage> damage = new ArrayList<>();
    private @Nullable PartitionedSpill piles;

    interface Log {
        void read(List<Intent.Range> ranges, Batch.Visitor visitor) throws IOException;
    }

    SpoolReader(Log log, List<SpoolState.Run> runs, List<SpoolState.Buffer> buffers, Path scratch) {
        this.log = log;
        this.runs = runs;
        this.buffers = buffers;
        this.scratch = scratch;
    }

    void read(SpoolState.Buffer buffer, Batch.Visitor visitor) throws IOException {
        PartitionedSpill.Visitor decoding = (key, data) -> visitor.visit(SpoolRecord.decode(key, data));
        if (buffers.size() == 1) {
            scan(decoding);
        } else {
            sorted().forEach(buffer.number(), decoding);
        }
        // Nobody can tell whose records they were, so the first buffer answers for them.
        if (buffer.equals(buffers.get(0))) {
            damage.forEach(found -> visitor.visitDamage(found.place(), found.reason()));
        }
    }

    private synchronized PartitionedSpill sorted() throws IOException {
        if (piles == null) {
            PartitionedSpill filling = new PartitionedSpill(scratch);
            try {
                scan((key, data) -> filling.add(SpoolRecord.bufferOf(key), key, data));
            } catch (IOException | RuntimeException e) {
                filling.close();
                throw e;
            }
            piles = filling;
        }
        return piles;
    }

    private void scan(PartitionedSpill.Visitor taker) throws IOException {
        damage.clear();
        Set<Long> wanted = buffers.stream().map(SpoolState.Buffer::number).collect(toSet());
        long start = buffers.get(0).origin().position();
        for (SpoolState.Run run : runs) {
            if (run.to() <= start) {
                continue;
            }
            log.read(List.of(new Intent.Range(0, Math.max(start, run.from()), run.to(), 0, 0, 0)), new Batch.Visitor() {
                @Override
                public void visit(SourceRecord stored) {
                    if (SpoolRecord.tagOf(stored.key()) == run.tag()
                            && wanted.contains(SpoolRecord.bufferOf(stored.key()))) {
                        try {
                            taker.visit(stored.key(), stored.data());
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                    }
                }

                @Override
                public void visitDamage(SourceRecord place, String reason) {
                    damage.add(new ReadAhead.Damage(place, reason));
                }
            });
        }
    }

    @Override
    public void close() throws IOException {
        if (piles != null) {
            piles.close();
        }
    }
}
