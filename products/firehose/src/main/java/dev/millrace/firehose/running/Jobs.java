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
import dev.millrace.firehose.model.FirehoseArn;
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
    private final DeliveryPlanner planner;
    private final Checkpoints checkpoints;
    private final JobOwnership ownership;
    private final DeliveryFactory deliveries;
    private final Transitions transitions;

    public Jobs(
            Store store,
            DeliveryStreams streams,
            Sources sources,
            DeliveryPlanner planner,
            Checkpoints checkpoints,
            JobOwnership ownership,
            DeliveryFactory deliveries) {
        this.store = store;
        this.streams = streams;
        this.sources = sources;
        this.planner = planner;
        this.checkpoints = checkpoints;
        this.ownership = ownership;
        this.deliveries = deliveries;
        this.transitions = new Transitions(store, streams, sources, checkpoints, ownership);
    }

    /** The deliveries that write only to S3. They get their own threads, so that hanging destinations cannot delay them. */
    public Scheduler.JobProvider s3Deliveries() {
        return new JobList((kind, stream) -> kind == JobKind.BACKUP
                || (kind == JobKind.MAIN && stream.destination().type().equals(S3Type.NAME)));
    }

    public Scheduler.JobProvider deliveries() {
        return new JobList((kind, stream) -> kind != JobKind.TRANSITION);
    }

    /** The changes of status. They also get their own threads. */
    public Scheduler.JobProvider transitions() {
        return new JobList((kind, stream) -> kind == JobKind.TRANSITION);
    }

    /** Frees the space of records that this node's streams no longer need. */
    public void trimAll() {

        for (DeliveryStream stream : streams.all()) {
            if (stream.servesData() && store.cluster().runs(JobKind.MAIN.jobOf(stream.arn()))) {
                try {
                    checkpoints.trimSpool(stream.sourceKey(), stream.id());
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

    private final class JobList implements Scheduler.JobProvider {
        private final BiPredicate<JobKind, DeliveryStream> chosen;

        // The scheduler asks twice a second, so the list is cached until a stream changes.
        private long listedAt = -1;
        private List<String> names = List.of();

        JobList(BiPredicate<JobKind, DeliveryStream> chosen) {
            this.chosen = chosen;
        }

        @Override
        public synchronized Collection<String> names() {
            long changes = streams.changes();
            if (changes != listedAt) {
                names = streams.all().stream()
                        .flatMap(stream -> Stream.of(JobKind.values())
                                .filter(kind -> kind.isNeededBy(stream) && chosen.test(kind, stream))
                                .map(kind -> kind.jobOf(stream.arn())))
                        .toList();
                listedAt = changes;
            }
            return names;
        }

        @Override
        public Job jobOf(String name) {
            JobKind kind = JobKind.of(name);
            FirehoseArn arn = kind.streamOf(name);
            return kind == JobKind.TRANSITION
                    ? flushMillis -> transitions.step(arn, flushMillis)
                    : new DeliveryJob(
                            arn,
                            kind,
                            store,
                            streams,
                            sources,
                            planner,
                            checkpoints,
                            ownership,
                            deliveries,
                            transitions);
        }
    }
}
