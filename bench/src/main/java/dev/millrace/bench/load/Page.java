package dev.millrace.bench.load;

import org.jspecify.annotations.Nullable;

/** A GetRecords reply. The next iterator is null when the shard holds nothing more. */
public record Page(Outcome outcome, @Nullable String nextIterator) {
    public static Page of(Outcome outcome, @Nullable String nextIterator, long millisBehindLatest) {
        // Neither sign is enough alone: AWS sends empty pages mid-shard, and kinesalite is never behind.
        boolean atTip = outcome.records() == 0 && millisBehindLatest == 0;
        return new Page(outcome, atTip ? null : nextIterator);
    }
}
