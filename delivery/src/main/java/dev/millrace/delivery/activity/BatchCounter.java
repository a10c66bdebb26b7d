package dev.millrace.delivery.activity;

import static java.util.stream.Collectors.joining;

import dev.millrace.base.ThrottledLog;
import dev.millrace.delivery.scheduling.JobName;
import java.time.InstantSource;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Keeps the progress of the batch under way, and adds it to the delivery's counters when the batch is finished. */
public final class BatchCounter {
    private final DeliveryActivity activity;
    private final InstantSource clock;
    private final JobName job;
    private final ThrottledLog failedRecords = new ThrottledLog(BatchCounter.class);

    private @Nullable BatchProgress progress;

    public BatchCounter(DeliveryActivity activity, InstantSource clock, JobName job) {
        this.activity = activity;
        this.clock = clock;
        this.job = job;
    }

    public DeliveryActivity activity() {
        return activity;
    }

    /** Returns the same progress for as long as it is asked about the same batch. */
    public BatchProgress progressOf(UUID batch) {
        if (progress == null || !progress.batch().equals(batch)) {
            progress = activity.newBatch(batch);
        }
        return progress;
    }

    /** Counts a finished batch, and logs where its failed records are. */
    public void count(BatchProgress finished) {
        List<WrittenOutput> errors = activity.delivered(finished.stats(), clock.millis());
        if (!errors.isEmpty()) {
            long records = errors.stream().mapToLong(WrittenOutput::records).sum();
            String types = errors.stream()
                    .map(WrittenOutput::detail)
                    .distinct()
                    .sorted()
                    .collect(joining(", "));
            failedRecords.warn("%s failedRecords=%d They are in the error output, as %s. See %s"
                    .formatted(job, records, types, errors.get(0).place()));
        }
    }
}
