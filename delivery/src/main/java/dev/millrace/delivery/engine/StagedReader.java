package dev.millrace.delivery.engine;

import static java.util.stream.Collectors.toSet;

import dev.millrace.lake.Piles;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads some staged buffers, on any threads. Their records are mixed in the log, so several are sorted out first. */
final class StagedReader implements Closeable {
    private final Log log;
    private final List<Staged.Run> runs;
    private final List<Staged.Buffer> buffers;
    private final Path scratch;
    private final List<ReadAhead.Damage> damage = new ArrayList<>();
    private @Nullable Piles piles;

    interface Log {
        void read(List<Intent.Range> ranges, Batch.Visitor visitor) throws IOException;
    }

    StagedReader(Log log, List<Staged.Run> runs, List<Staged.Buffer> buffers, Path scratch) {
        this.log = log;
        this.runs = runs;
        this.buffers = buffers;
        this.scratch = scratch;
    }

    void read(Staged.Buffer buffer, Batch.Visitor visitor) throws IOException {
        Piles.Visitor decoding = (key, data) -> visitor.visit(StagedRecord.decode(key, data));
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

    private synchronized Piles sorted() throws IOException {
        if (piles == null) {
            Piles filling = new Piles(scratch);
            try {
                scan((key, data) -> filling.add(StagedRecord.bufferOf(key), key, data));
            } catch (IOException | RuntimeException e) {
                filling.close();
                throw e;
            }
            piles = filling;
        }
        return piles;
    }

    private void scan(Piles.Visitor taker) throws IOException {
        damage.clear();
        Set<Long> wanted = buffers.stream().map(Staged.Buffer::number).collect(toSet());
        long start = buffers.get(0).origin().position();
        for (Staged.Run run : runs) {
            if (run.to() <= start) {
                continue;
            }
            log.read(List.of(new Intent.Range(0, Math.max(start, run.from()), run.to(), 0, 0, 0)), new Batch.Visitor() {
                @Override
                public void visit(SourceRecord stored) {
                    if (StagedRecord.tagOf(stored.key()) == run.tag()
                            && wanted.contains(StagedRecord.bufferOf(stored.key()))) {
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
