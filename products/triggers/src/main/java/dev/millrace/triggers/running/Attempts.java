package dev.millrace.triggers.running;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.triggers.failures.Verdict;
import dev.millrace.triggers.model.TriggerSettings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How a lane's next batches have fared, and so Lambda's rules for a failure. It knows batches only by their sizes, since
 * the log gives the same records again. It is kept in memory: a restart grants all retries anew.
 */
final class Attempts {
    private static final long FIRST_PAUSE_MILLIS = 250;
    private static final long LONGEST_PAUSE_MILLIS = 60_000;

    private final TriggerSettings settings;

    // The batches whose size is fixed, in order. Only the first has been tried.
    private final Deque<Integer> sizes = new ArrayDeque<>();
    private int calls;
    private int pauses;
    private @Nullable String functionError;

    Attempts(TriggerSettings settings) {
        this.settings = settings;
    }

    /** Whether a batch has been begun, which no window holds back and no later record joins. */
    boolean isUnderWay() {
        return !sizes.isEmpty();
    }

    int nextSize() {
        return requireNonNullElse(sizes.peek(), settings.batchSize());
    }

    void begin(int size) {
        if (sizes.isEmpty()) {
            sizes.push(size);
        }
    }

    /** Notes that the first records of the batch are delivered or given up. The rest keeps its count of calls. */
    void pass(int count) {
        int left = sizes.pop() - count;
        if (left > 0) {
            sizes.push(left);
        } else {
            calls = 0;
            pauses = 0;
        }
    }

    /**
     * Notes a call in which all but the first {@code done} records failed, and returns whether the batch was split. That
     * uses up no retry.
     */
    boolean fail(int done, @Nullable String error) {
        pass(done);
        int left = nextSize();
        if (!settings.bisects() || done + left == 1) {
            calls++;
            functionError = error;
            return false;
        }
        if (done == 0) {
            sizes.pop();
            sizes.push(left / 2);
            sizes.push(left - left / 2);
        }
        return true;
    }

    boolean areExhausted() {
        return settings.maxRetries() != TriggerSettings.NO_LIMIT && calls > settings.maxRetries();
    }

    long nextPauseMillis() {
        return Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS << Math.min(pauses++, Byte.SIZE));
    }

    Verdict verdict(Verdict.Condition condition, long nowMillis) {
        return new Verdict(condition, calls, functionError, UUID.randomUUID(), nowMillis);
    }
}
