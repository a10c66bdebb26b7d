package dev.millrace.acceptance.accounting;

import static dev.millrace.acceptance.harness.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.accounting.Account.Observation;
import dev.millrace.acceptance.accounting.Deployment.Fault;
import dev.millrace.acceptance.accounting.Pipeline.Event;
import dev.millrace.acceptance.accounting.Pipeline.Outcome;
import dev.millrace.acceptance.accounting.Pipelines.Kind;
import dev.millrace.acceptance.destinations.DataBackup;
import dev.millrace.acceptance.harness.Server;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Changes the world under every kind of delivery in a random order, and checks that each acknowledged record ends as
 * delivered, failed, dropped or expired, in the counters and at the destination.
 *
 * <p>A run has a round for each {@link Fault}. A round begins the fault, takes random steps, ends the fault and flushes.
 * An odd seed has an external catalog, and an even one the embedded catalog.
 */
@Tag("embedded")
@Tag("integration")
class RandomChangesTest {
    private static final int STEPS_IN_ROUND = 3;

    private final List<String> history = new ArrayList<>();
    private final Deque<Step> steps = new ArrayDeque<>();
    private List<Account> accounts = new ArrayList<>();
    private Deployment deployment;
    private Random random;
    private Fault fault;
    private boolean destinationsWorked;
    private boolean restored;
    private Backup backup;
    private long lastId;

    @TempDir
    private Path directory;

    private enum Step {
        FLUSH,
        PASS_MINUTES,
        PASS_A_DAY,
        KILL,
        /** Takes a backup, or restores the one that there is. */
        BACK_UP_OR_RESTORE,
        DELETE_DELIVERIES,
        DELETE_SOURCES
    }

    private record Backup(Path copy, List<Account> accounts, boolean destinationsWorked) {}

    @Test
    void everyRecordIsAccountedFor() throws Exception {
        run(1);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(longs = {2, 3, 4, 5, 6, 7, 8})
    void everyRecordIsAccountedForInOtherOrders(long seed) throws Exception {
        run(seed);
    }

    private void run(long seed) throws Exception {
        random = new Random(seed);
        try (Deployment started = new Deployment(directory, seed % 2 == 1)) {
            deployment = started;
            try {
                for (Fault next : shuffled(Fault.values())) {
                    runRound(next);
                }
                Observation end = Observation.of(server());
                accounts.forEach(account -> account.checkDestination(end, restored));
            } catch (AssertionError | Exception e) {
                throw new AssertionError(
                        "Seed %d after %s: %s%n%s".formatted(seed, history, e.getMessage(), logWithoutTraces()), e);
            }
        }
    }

    private void runRound(Fault next) throws Exception {
        for (Kind kind : Kind.values()) {
            if (accounts.stream().noneMatch(account -> account.kind == kind && !account.deleted)) {
                accounts.add(new Account(kind, new Pipelines(deployment).create(kind)));
            }
        }
        history.add("\n" + next + ":");
        fault = next;
        destinationsWorked = !fault.ofDestination;
        deployment.set(fault);
        for (int count = 0; count < STEPS_IN_ROUND; count++) {
            putRecords();
            // Steps are drawn without replacement, so that each comes up in every run.
            if (steps.isEmpty()) {
                steps.addAll(shuffled(Step.values()));
            }
            take(steps.remove());
            settle();
        }
        deployment.set(Fault.NONE);
        // Each pooled connection that an outage has cut may cost one more attempt.
        eventually().alias("a complete flush once the fault has ended").until(() -> {
            flush();
            settle();
            accounts.forEach(account -> account.pipeline.source().recreate());
            return flush().isEmpty();
        });
        Observation now = Observation.of(server());
        accounts.forEach(account -> account.endRound(now, destinationsWorked));
    }

    private void putRecords() throws Exception {
        for (Account account : accounts) {
            account.pipeline.source().recreate();
            for (int count = account.deleted ? 0 : random.nextInt(3); count > 0; count--) {
                Outcome outcome = shuffled(Outcome.values()).get(0);
                Event event = new Event(
                        ++lastId, account.pipeline.outcomes().contains(outcome) ? outcome : Outcome.DELIVERED);
                if (account.pipeline.source().put(event)) {
                    account.acknowledge(event);
                }
            }
        }
        settle();
    }

    private void take(Step step) throws Exception {
        history.add(step == Step.BACK_UP_OR_RESTORE ? (backup == null ? "BACK_UP" : "RESTORE") : step.name());
        switch (step) {
            case FLUSH -> flush();
            case PASS_MINUTES -> server().advanceClock(Duration.ofMinutes(1 + random.nextInt(15)));
            case PASS_A_DAY -> {
                // Records expire only after their destination has been seen to fail for a while.
                server().advanceClock(Duration.ofHours(1));
                server().advanceClock(Duration.ofHours(24));
            }
            case KILL -> {
                accounts = carriedOver();
                deployment.restart();
            }
            case BACK_UP_OR_RESTORE -> backUpOrRestore();
            case DELETE_DELIVERIES -> {
                for (Account account : accounts) {
                    // Deleting a trigger tells Millrace to stop calling its function, so nothing is owed after that.
                    if (!account.deleted && account.kind != Kind.TRIGGER && random.nextInt(4) == 0) {
                        account.deleted = true;
                        account.pipeline.delete().run();
                    }
                }
            }
            case DELETE_SOURCES -> {
                for (Account account : accounts) {
                    account.pipeline.source().delete();
                }
            }
        }
    }

    private void backUpOrRestore() throws IOException {
        if (backup == null) {
            backup = new Backup(DataBackup.of(server()).copy(), carriedOver(), destinationsWorked);
            return;
        }
        List<Account> later = carriedOver();
        deployment.restore(backup.copy());
        deployment.set(fault);
        accounts = backup.accounts();
        for (int index = 0; index < accounts.size(); index++) {
            accounts.get(index).restoreOver(later.get(index));
        }
        destinationsWorked &= backup.destinationsWorked();
        restored = true;
        backup = null;
    }

    private List<Server.Remainder> flush() {
        List<Server.Remainder> left = server().flush();
        Observation now = Observation.of(server());
        for (Account account : accounts) {
            if (left.stream().noneMatch(remainder -> remainder.delivery().equals(account.pipeline.job()))) {
                account.checkNothingIsLeft(now);
            }
        }
        return left;
    }

    /** Lets the server do all that is due, and checks the counters. */
    private void settle() {
        server().advanceClock(Duration.ZERO);
        Observation now = Observation.of(server());
        accounts.forEach(account -> account.checkCounters(now));
        assertThat(now.metrics().get("expired_records_total"))
                .as("the counter behind the alert")
                .isEqualTo((double) now.loggedAsExpired("\\S+"));
    }

    private List<Account> carriedOver() {
        Observation now = Observation.of(server());
        return new ArrayList<>(
                accounts.stream().map(account -> account.carriedOver(now)).toList());
    }

    private <T> List<T> shuffled(T[] values) {
        List<T> list = new ArrayList<>(List.of(values));
        Collections.shuffle(list, random);
        return list;
    }

    private String logWithoutTraces() {
        return server().log().replaceAll("(?m)^\\s+(at|\\.\\.\\.) .*\\n", "");
    }

    private Server server() {
        return deployment.server();
    }
}
