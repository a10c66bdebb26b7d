package dev.millrace.store.segments;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;

import dev.millrace.base.disk.Call;
import dev.millrace.base.disk.Fault;
import dev.millrace.store.LogId;
import java.util.Random;

/** What a {@link CrashRun} does while faults strike. */
final class Workloads {
    /** Two large commits fill a segment, and four commits to every shard spend the index budget. */
    static final SegmentSettings SETTINGS = new SegmentSettings(32 << 10, 12, 3, 32 << 10, 1);

    private static final int SMALL = 300;

    // Two such records make a commit that is large enough for direct I/O.
    private static final int LARGE = 8 << 10;

    private static final LogId FIRST = Rig.log(1);
    private static final LogId SECOND = Rig.log(2);

    private Workloads() {}

    /** Takes every path that changes a file. */
    static void tour(CrashRun run) {
        run.create(FIRST);
        run.create(SECOND);
        rollBySize(run);
        rollByIndexBudget(run);
        rollByAge(run);

        run.append(FIRST, SMALL, 2, 1);
        run.seal(FIRST, 2);
        run.append(FIRST, SMALL, 2, 0);
        run.kill();
        run.append(FIRST, SMALL, 0, 1);
        run.trim(FIRST, ofHours(1));
        run.audit();

        trimEverything(run);
        run.seal(SECOND, 0);
        run.restart();
        run.append(FIRST, LARGE, 0, 1);
        run.delete(SECOND);
    }

    private static void rollBySize(CrashRun run) {
        run.append(FIRST, LARGE, 0, 1);
        run.audit();
        run.append(FIRST, SMALL, 1);
        run.append(FIRST, LARGE, 2, 0);
        run.append(FIRST, SMALL, 0, 1, 0);
    }

    private static void rollByIndexBudget(CrashRun run) {
        for (int i = 0; i < 5; i++) {
            run.append(SECOND, SMALL, 0, 1, 2);
        }
    }

    private static void rollByAge(CrashRun run) {
        run.pass(ofHours(2));
        run.append(FIRST, SMALL, 0, 2);
    }

    private static void trimEverything(CrashRun run) {
        run.append(SECOND, SMALL, 0, 1);
        run.pass(ofMinutes(2));
        run.trim(SECOND, ofMinutes(1));
        run.append(SECOND, SMALL, 1, 2);
        run.append(SECOND, SMALL, 1, 2);
        run.pass(ofMinutes(2));
        run.trim(SECOND, ofMinutes(1));
        run.append(SECOND, SMALL, 0, 1);
    }

    /** Tears a write, fails a call of the trim that should take it away, and moves on to a new segment. */
    static void failToTrimATornWrite(CrashRun run, int callOfTrim) {
        run.create(FIRST);
        run.append(FIRST, SMALL, 0);
        run.disk().inject(Fault.POWER_LOSS, Call.SYNC);
        run.append(FIRST, SMALL, 0, 1, 2);
        run.pass(ofMinutes(2));
        run.disk().inject(Fault.IO_ERROR, callOfTrim);
        run.trim(FIRST, ofMinutes(1));
        run.append(FIRST, SMALL, 0);
    }

    /** Takes the tour's paths in an order that nobody thought of. */
    static void wander(CrashRun run, Random random) {
        run.create(FIRST);
        run.create(SECOND);
        for (int step = 0; step < 60; step++) {
            LogId log = random.nextBoolean() ? FIRST : SECOND;
            int[] shards =
                    random.ints(1 + random.nextInt(3), 0, CrashRun.SHARDS).toArray();
            switch (random.nextInt(16)) {
                case 0, 1 -> run.pass(ofMinutes(random.nextInt(90)));
                case 2 -> run.trim(log, ofMinutes(random.nextInt(90)));
                case 3 -> {
                    run.pass(ofMinutes(2));
                    run.trim(log, ofMinutes(1));
                }
                case 4 -> run.seal(log, 2);
                case 5 -> run.kill();
                case 6 -> run.restart();
                case 7 -> run.audit();
                case 8, 9 -> run.append(log, LARGE, shards);
                default -> run.append(log, random.nextInt(2 * SMALL), shards);
            }
        }
        run.delete(SECOND);
    }
}
