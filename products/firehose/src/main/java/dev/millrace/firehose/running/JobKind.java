package dev.millrace.firehose.running;

import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseArn;
import java.util.UUID;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;

/** The jobs of a Firehose stream. They run independently, so a backup continues while the destination is down. */
public enum JobKind {
    MAIN(""),
    BACKUP("#backup"),
    /** Ends CREATING, and ends DELETING if no record waits. It does so even while the deliveries hang. */
    TRANSITION("#transition");

    private final String suffix;

    JobKind(String suffix) {
        this.suffix = suffix;
    }

    public String jobOf(FirehoseArn stream) {
        return stream + suffix;
    }

    boolean isNeededBy(DeliveryStream stream) {
        return switch (this) {
            case MAIN -> stream.status() != DeliveryStreamStatus.CREATING;
            case BACKUP -> MAIN.isNeededBy(stream) && stream.backup().isPresent();
            case TRANSITION -> !stream.servesData();
        };
    }

    /** Whether this delivery must drain its records and then end. */
    boolean isEndedBy(DeliveryStream stream) {
        return stream.status() == DeliveryStreamStatus.DELETING || (this == BACKUP && stream.endingBackup() != null);
    }

    public UUID deliveryOf(DeliveryStream stream) {
        return this == BACKUP ? stream.backupId() : stream.id();
    }

    static JobKind of(String job) {
        return Stream.of(BACKUP, TRANSITION)
                .filter(kind -> job.endsWith(kind.suffix))
                .findAny()
                .orElse(MAIN);
    }

    FirehoseArn streamOf(String job) {
        return FirehoseArn.parse(job.substring(0, job.length() - suffix.length()));
    }
}
