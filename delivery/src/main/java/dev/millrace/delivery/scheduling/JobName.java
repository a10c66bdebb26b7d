package dev.millrace.delivery.scheduling;

/**
 * A job's id, and its name in the log.
 *
 * @param id the delivery's ARN, by which the cluster assigns the job to a node
 * @param label starts each of its lines in the log, and is also the {@link #toString}
 */
public record JobName(String id, String label) {
    /** For a delivery whose ARN holds its name. */
    public static JobName of(String id) {
        return new JobName(id, "delivery=" + id);
    }

    /** For a delivery whose ARN holds only a UUID. */
    public static JobName of(String id, String kind, String name) {
        return new JobName(id, kind + "=" + name + " " + of(id).label);
    }

    @Override
    public String toString() {
        return label;
    }
}
