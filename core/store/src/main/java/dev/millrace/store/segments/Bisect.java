package dev.millrace.store.segments;

import java.util.function.IntPredicate;

/** Binary search over things that are not in a list. */
final class Bisect {
    private Bisect() {}

    /** Returns the first index that passes, or {@code size}. Every index after one that passes must pass. */
    static int first(int size, IntPredicate passes) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (passes.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
