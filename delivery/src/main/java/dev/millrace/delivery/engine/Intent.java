package dev.millrace.delivery.engine;

import dev.millrace.delivery.source.Source;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A batch that is about to be written, or was being written. This is a stored format.
 *
 * @param id makes the names of its objects, so that a replay writes the same ones
 * @param ranges of the feed, with parents before their children
 * @param buffers the numbers of the staged buffers that it holds in place of ranges
 * @param expired whether the stream may trim its records, because the destination failed until they expired
 * @param terms what the sink has fixed for it, such as a version of its configuration
 * @param knownById whether destinations mark it by its id. Up to version 2 of the format, they marked a batch by its number.
 */
record Intent(
        UUID id,
        long oldestMillis,
        long records,
        List<Range> ranges,
        @Nullable Set<Long> buffers,
        boolean expired,
        @Nullable String terms,
        boolean knownById) {
    /** From a position up to, and without, another. Version 1 of the format has only the first three. */
    record Range(int shard, long from, long to, long oldestMillis, long bytes, long records) {
        Range followedBy(Range next) {
            return new Range(
                    shard,
                    from,
                    next.to,
                    Math.min(oldestMillis, next.oldestMillis),
                    bytes + next.bytes,
                    records + next.records);
        }

        String partId() {
            return "%010d-%019d".formatted(shard, from);
        }
    }

    static Intent ofRanges(List<Range> ranges) {
        return empty().withRanges(ranges);
    }

    static Intent ofBuffers(List<SpoolState.Buffer> buffers) {
        return empty().withBuffers(buffers);
    }

    Intent asExpired() {
        return new Intent(id, oldestMillis, records, ranges, buffers, true, terms, knownById);
    }

    /** Returns the same batch with fewer records. Only the total matters, so it does not say which range lost them. */
    Intent lacking(long lost) {
        List<Range> smaller = new ArrayList<>();
        long rest = lost;
        for (Range range : ranges) {
            long taken = Math.min(rest, range.records());
            rest -= taken;
            smaller.add(new Range(
                    range.shard(),
                    range.from(),
                    range.to(),
                    range.oldestMillis(),
                    range.bytes(),
                    range.records() - taken));
        }
        return new Intent(id, oldestMillis, records - lost, smaller, buffers, expired, terms, knownById);
    }

    Intent with(@Nullable String changed) {
        return new Intent(id, oldestMillis, records, ranges, buffers, expired, changed, knownById);
    }

    /** Returns the same batch with only some of its parts, or null if none is left. */
    @Nullable
    Intent without(Set<String> partIds, SpoolState staged) {
        Intent rest = buffers == null
                ? withRanges(ranges.stream()
                        .filter(range -> !partIds.contains(range.partId()))
                        .toList())
                : withBuffers(staged.among(buffers).stream()
                        .filter(buffer -> !partIds.contains(buffer.partId()))
                        .toList());
        return rest.oldestMillis == Long.MAX_VALUE ? null : rest;
    }

    private static Intent empty() {
        return new Intent(UUID.randomUUID(), Long.MAX_VALUE, 0, List.of(), null, false, null, true);
    }

    private Intent withRanges(List<Range> parts) {
        return new Intent(
                id,
                parts.stream().mapToLong(Range::oldestMillis).min().orElse(Long.MAX_VALUE),
                parts.stream().mapToLong(Range::records).sum(),
                parts,
                null,
                false,
                terms,
                knownById);
    }

    private Intent withBuffers(List<SpoolState.Buffer> parts) {
        return new Intent(
                id,
                parts.stream().mapToLong(SpoolState.Buffer::oldestMillis).min().orElse(Long.MAX_VALUE),
                parts.stream().mapToLong(SpoolState.Buffer::records).sum(),
                List.of(),
                parts.stream().map(SpoolState.Buffer::number).collect(toSet()),
                false,
                terms,
                knownById);
    }

    /** Call once a checkpoint is past it, so that an attempt that fails does not count. */
    void noteTakenFrom(Source feed) {
        ranges.forEach(range -> feed.noteTaken(range.shard(), range.records(), range.bytes()));
    }
}
