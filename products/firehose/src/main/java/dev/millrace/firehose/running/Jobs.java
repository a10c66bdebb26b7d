package dev.millrace.firehose.running;

import dev.millrace.base.ThrottledLog;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.engine.DeliveryFactory;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.delivery.scheduling.Scheduler;
import dev.millrace.firehose.destinations.s3.S3Type;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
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
    private final Store store;
    private final DeliveryStreams streams;
    private final Sources sources;
    private final Routes routes;
    private final Checkpoints checkpoints;
    private final JobOwnership ownership;
    private final DeliveryFactory deliveries;
    private final StreamRemover remover;

    public Jobs(
            Store store,
            DeliveryStreams streams,
            Sources sources,
            Routes routes,
            Checkpoints checkpoints,
            JobOwnership ownership,
            DeliveryFactory deliveries) {
        this.store = store;
        this.streams = streams;
        this.sources = sources;
        this.routes = routes;
        this.checkpoints = checkpoints;
        this.ownership = ownership;
        this.deliveries = deliveries;
        this.remover = new StreamRemover(store, streams, sources, checkpoints, ownership);
    }

    /** Those deliveries that write only to S3, which other destinations must not hold up, however many of them hang. */
    public Scheduler.JobProvider toBuckets() {
        return new Listing((role, stream) -> role == JobKind.BACKUP
                || (role == JobKind.MAIN && stream.destination().type().equals(S3Type.NAME)));
    }

    public Scheduler.JobProvider deliveries() {
        return new Listing((role, stream) -> role != JobKind.TRANSITION);
    }

    /** These need threads that no destination can hold. */
    public Scheduler.JobProvider transitions() {
        return new Listing((role, stream) -> role == JobKind.TRANSITION);
    }

    /** Frees the space of records that this node's streams no longer need. */
    public void trimAll() {

        for (DeliveryStream stream : streams.all()) {
            if (stream.servesData() && store.cluster().runs(JobKind.MAIN.jobOf(stream.arn()))) {
                try {
                    checkpoints.trimSpool(stream.feedKey(), stream.id());
                    if (stream.takesPuts()) {
                        sources.direct().trim(stream, store.clock().millis());
                    }
                } catch (NoSuchLogException deletedMeanwhile) {
                    // Then its space is free already.
                } catch (StoreException e) {
                    failures.error(e.getMessage());
                }
            }
        }
    }

    private final class Listing implements Scheduler.JobProvider {
        private final BiPredicate<JobKind, DeliveryStream> chosen;

        // The scheduler asks twice a second.
        private long listedAt = -1;
        private List<String> names = List.of();

        Listing(BiPredicate<JobKind, DeliveryStream> chosen) {
            this.chosen = chosen;
        }

        @Override
        public synchronized Collection<String> names() {
            long changes = streams.changes();
            if (changes != listedAt) {
                names = streams.all().stream()
                        .flatMap(stream -> Stream.of(JobKind.values())
                                .filter(role -> role.isNeededBy(stream) && chosen.test(role, stream))
                                .map(role -> role.jobOf(stream.arn())))
                        .toList();
                listedAt = changes;
            }
            return names;
        }

        @Override
        public Job jobOf(String name) {
            JobKind role = JobKind.of(name);
            return role == JobKind.TRANSITION
                    ? new TransitionJob(role.streamOf(name), store, streams, sources, ownership, remover)
                    : new DeliveryJob(
                            role.streamOf(name),
                            role,
                            store,
                            streams,
                            sources,
                            routes,
                            checkpoints,
                            ownership,
                            deliveries,
                            remover);
        }
    }
}
