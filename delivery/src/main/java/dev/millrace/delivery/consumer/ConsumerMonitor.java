package dev.millrace.delivery.consumer;

import dev.millrace.base.Reason;
import dev.millrace.base.ThrottledLog;
import dev.millrace.delivery.activity.DeliveryActivity;
import dev.millrace.delivery.scheduling.JobName;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts and logs what the workers of one loop do. Any thread may use it. */
final class ConsumerMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(ConsumerLoop.class);

    final DeliveryActivity activity;
    /** The records that have expired since the last commit. */
    final AtomicLong uncommittedExpired = new AtomicLong();

    volatile boolean hasSucceeded;
    /** Null unless a worker has failed since the last batch that succeeded. */
    volatile @Nullable WorkerError lastError;

    private final JobName job;
    private final ThrottledLog errors = new ThrottledLog(LOG);
    private final ThrottledLog reports = new ThrottledLog(LOG);
    private volatile @Nullable WorkerError lastTraced;

    ConsumerMonitor(JobName job, DeliveryActivity activity) {
        this.job = job;
        this.activity = activity;
    }

    void succeeded() {
        hasSucceeded = true;
        lastError = null;
    }

    void failed(String shard, WorkerError error) {
        lastError = error;
        errors.error(job + " shard=" + shard + " " + error);
    }

    /** Logs the stack trace of a failure of ours, unless it repeats the last one. */
    void trace(WorkerError error, Throwable failure) {
        if (!error.equals(lastTraced)) {
            lastTraced = error;
            LOG.error("{} failed inside Millrace, and will be tried again", job, Reason.traceOf(failure));
        }
    }

    void damaged(String shard, @Nullable String message) {
        LOG.error("{} shard={} {}", job, shard, message);
    }

    void reported(String message) {
        reports.warn(job + " " + message);
    }

    /** Counts records that reach neither the handler nor an on-failure destination. */
    void expired(long records, String why) {
        activity.expired(records, 0);
        uncommittedExpired.addAndGet(records);
        LOG.error("{} expiredRecords={} {}", job, records, why);
    }
}
