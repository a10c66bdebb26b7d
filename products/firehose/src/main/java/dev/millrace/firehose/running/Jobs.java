package dev.millrace.firehose.running;

import dev.millrace.base.ThrottledLog;
import dev.millrace.delivery.engine.Engine;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.Scheduler;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.s3.S3Type;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.store.NoSuchLogException;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import java.util.Collection;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** The background work of all Firehose streams. */
public final class Jobs {
    private final ThrottledLog failures = new ThrottledLog(Jobs.class);
    private final Context context;

    /** What the jobs share. */
    public record Context(Engine engine, DeliveryStreams streams, Sources sources, Routes routes) {}

    public Jobs(Context context) {
        this.context = context;
    }

    /** Those deliveries that write only to S3, which other destinations must not hold up, however many of them hang. */
    public Scheduler.Roster toBuckets() {
        return new Listing((role, stream) -> role == Role.BACKUP
                || (role == Role.MAIN && stream.destination().type().equals(S3Type.NAME)));
    }

    public Scheduler.Roster deliveries() {
        return new Listing((role, stream) -> role != Role.TRANSITION);
    }

    /** These need threads that no destination can hold. */
    public Scheduler.Roster transitions() {
        return new Listing((role, stream) -> role == Role.TRANSITION);
    }

    /** Frees the space of records that this node's streams no longer need. */
    public void trimAll() {
        Store store = context.engine().store();
        for (DeliveryStream stream : context.streams().all()) {
            if (stream.servesData() && store.cluster().runs(Role.MAIN.jobOf(stream.arn()))) {
                try {
                    context.engine().checkpoints().trimStage(stream.feedKey(), stream.id());
                    if (stream.takesPuts()) {
                        context.sources().direct().trim(stream, store.clock().millis());
                    }
                } catch (NoSuchLogException deletedMeanwhile) {
                    // Then its space is free already.
                } catch (StoreException e) {
                    failures.error(e.getMessage());
                }
            }
        }
    }

    private final class Listing implements Scheduler.Roster {
        private final BiPredicate<Role, DeliveryStream> chosen;

        // The scheduler asks twice a second.
        private long listedAt = -1;
        private List<String> names = List.of();

        Listing(BiPredicate<Role, DeliveryStream> chosen) {
            this.chosen = chosen;
        }

        @Override
        public synchronized Collection<String> names() {
            long changes = context.streams().changes();
            if (changes != listedAt) {
                names = context.streams().all().stream()
                        .flatMap(stream -> Stream.of(Role.values())
                                .filter(role -> role.isNeededBy(stream) && chosen.test(role, stream))
                                .map(role -> role.jobOf(stream.arn())))
                        .toList();
                listedAt = changes;
            }
            return names;
        }

        @Override
        public Job jobOf(String name) {
            Role role = Role.of(name);
            return role == Role.TRANSITION
                    ? new TransitionJob(context, role.streamOf(name))
                    : new DeliveryJob(context, role.streamOf(name), role);
        }
    }
}
