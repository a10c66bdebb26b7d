package dev.millrace.store.segments;

import static dev.millrace.base.disk.Fault.IO_ERROR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.disk.Call;
import dev.millrace.base.disk.Fault;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Strikes every call that changes the disk, in turn. {@link ShardHistory} lists what must hold afterwards. */
class CrashTest {
    // Far enough to cover the clean-up after a failure, or a restart and the recovery of both logs.
    private static final int CALLS_OF_AFTERMATH = 10;

    private final List<Call> tourCalls = callsOfTheTour();

    private record Strike(Fault fault, int call) {}

    @Test
    void theTourIsRepeatableAndMakesEveryKindOfCall() {
        assertThat(callsOfTheTour()).isEqualTo(tourCalls).contains(Call.values());
    }

    @ParameterizedTest
    @EnumSource
    void promisesHoldAfterAFaultAtAnyCall(Fault fault) {
        strikeEveryCall(fault, 0, 1);
    }

    @ParameterizedTest
    @EnumSource
    void promisesHoldWhenASecondFaultStrikesTheAftermath(Fault first) {
        Random random = new Random(first.name().hashCode());
        List<Fault> faults = List.of(Fault.values());
        for (int call = 1; call <= tourCalls.size(); call++) {
            Fault second = faults.get(call % faults.size());
            int later = call + 1 + random.nextInt(CALLS_OF_AFTERMATH);
            run(random.nextLong(), Workloads::tour, List.of(new Strike(first, call), new Strike(second, later)));
        }
    }

    @ParameterizedTest
    @EnumSource
    void promisesHoldWhenAFaultFollowsAFailedFsyncAtOnce(Fault second) {
        for (int call = 1; call <= tourCalls.size(); call++) {
            for (int seed = 0; seed < 6 && tourCalls.get(call - 1) == Call.SYNC; seed++) {
                List<Strike> strikes = List.of(new Strike(IO_ERROR, call), new Strike(second, call + 1));
                run(1000L * call + seed, Workloads::tour, strikes);
            }
        }
    }

    @Test
    void aTrimThatFailsLeavesNoTornWriteToPassForDamage() {
        for (int seed = 0; seed < 10 * CALLS_OF_AFTERMATH; seed++) {
            int call = 1 + seed % CALLS_OF_AFTERMATH;
            assertThat(run(seed, run -> Workloads.failToTrimATornWrite(run, call), List.of()))
                    .isEqualTo(2);
        }
    }

    @Test
    void promisesHoldThroughRandomWorkUnderAHailOfFaults() {
        hail(0, 100);
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void promisesHoldAfterAFaultAtAnyCallOverManySeeds(Fault fault) {
        strikeEveryCall(fault, 1, 22);
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void promisesHoldWhenASecondFaultStrikesAnyCallOfTheAftermath(Fault first) {
        Random random = new Random(first.name().hashCode());
        for (int call = 1; call <= tourCalls.size(); call++) {
            for (int later = call + 1; later <= call + CALLS_OF_AFTERMATH; later++) {
                for (Fault second : Fault.values()) {
                    run(
                            random.nextLong(),
                            Workloads::tour,
                            List.of(new Strike(first, call), new Strike(second, later)));
                }
            }
        }
    }

    @Tag("slow")
    @Test
    void promisesHoldThroughRandomWorkOverManySeeds() {
        hail(100, 10_000);
    }

    private void strikeEveryCall(Fault fault, int firstSeed, int endSeed) {
        for (int seed = firstSeed; seed < endSeed; seed++) {
            for (int call = 1; call <= tourCalls.size(); call++) {
                int struck = run(1000L * seed + call, Workloads::tour, List.of(new Strike(fault, call)));
                assertThat(struck).as("faults that struck call %d", call).isOne();
            }
        }
    }

    private static void hail(int firstSeed, int endSeed) {
        List<Fault> faults = List.of(Fault.values());
        for (int seed = firstSeed; seed < endSeed; seed++) {
            Random random = new Random(seed);
            List<Strike> strikes = random.ints(30, 1, 300)
                    .mapToObj(call -> new Strike(faults.get(random.nextInt(faults.size())), call))
                    .toList();
            run(seed, run -> Workloads.wander(run, random), strikes);
        }
    }

    private static List<Call> callsOfTheTour() {
        try (Rig rig = new Rig(0, Workloads.SETTINGS)) {
            Workloads.tour(new CrashRun(rig));
            assertThat(rig.disk.directBytesWritten()).isPositive();
            return rig.disk.calls();
        }
    }

    /** Returns how many of the faults struck. */
    private static int run(long seed, Consumer<CrashRun> workload, List<Strike> strikes) {
        try (Rig rig = new Rig(seed, Workloads.SETTINGS)) {
            strikes.forEach(strike -> rig.disk.inject(strike.fault(), strike.call()));
            CrashRun run = new CrashRun(rig);
            workload.accept(run);
            run.finish();
            if (!strikes.isEmpty()) {
                assertThat(rig.disk.faultsStruck()).as("faults that struck").isPositive();
            }
            return rig.disk.faultsStruck();
        } catch (IOException | RuntimeException | AssertionError e) {
            throw new AssertionError("With seed " + seed + " and " + strikes + ": " + e.getMessage(), e);
        }
    }
}
