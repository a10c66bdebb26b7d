package dev.millrace.delivery.firehose.running;

import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.FirehoseArn;
import java.util.UUID;
import java.util.stream.Stream;

/** The jobs of a Firehose stream. They run apart, so that a backup goes on while the destination is down. */
public enum Role {
    MAIN(""),
    BACKUP("#backup"),
    /** Ends CREATING and DELETING, however long the others are held up. */
    TRANSITION("#transition");

    private final String suffix;

    Role(String suffix) {
        this.suffix = suffix;
    }

    public String jobOf(FirehoseArn stream) {
        return stream + suffix;
    }

    boolean isNeededBy(DeliveryStream stream) {
        return switch (this) {
            case MAIN -> stream.servesData();
            case BACKUP -> stream.servesData() && stream.destination().backup().isPresent();
            case TRANSITION -> !stream.servesData();
        };
    }

    public UUID deliveryOf(DeliveryStream stream) {
        return this == BACKUP ? stream.backupId() : stream.id();
    }

    static Role of(String job) {
        return Stream.of(BACKUP, TRANSITION)
                .filter(role -> job.endsWith(role.suffix))
                .findAny()
                .orElse(MAIN);
    }

    FirehoseArn streamOf(String job) {
        return FirehoseArn.parse(job.substring(0, job.length() - suffix.length()));
    }
}
