package dev.millrace.base.disk;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Numbers a disk's mutating calls, and knows which ones a fault is to strike. Guarded by the disk's lock. */
final class FaultPlan {
    private final List<Call> calls = new ArrayList<>();
    private final Map<Integer, Fault> byNumber = new HashMap<>();
    private final Map<Call, Fault> byKind = new EnumMap<>(Call.class);
    private int struck;

    void add(Fault fault, int callsFromNow) {
        byNumber.put(calls.size() + callsFromNow, fault);
    }

    void add(Fault fault, Call next) {
        byKind.put(next, fault);
    }

    void cancel() {
        byNumber.clear();
        byKind.clear();
    }

    /** Counts a call, and returns the fault that strikes it. */
    @Nullable
    Fault admit(Call call) {
        calls.add(call);
        Fault fault = byNumber.containsKey(calls.size()) ? byNumber.remove(calls.size()) : byKind.remove(call);
        if (fault != null) {
            struck++;
        }
        return fault;
    }

    List<Call> calls() {
        return List.copyOf(calls);
    }

    int struck() {
        return struck;
    }
}
