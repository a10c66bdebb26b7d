package dev.millrace.firehose.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.Scope;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.store.LogId;
import dev.millrace.streams.catalog.RecentChanges;
import dev.millrace.wire.AwsException;
import java.util.Optional;
import java.util.SortedMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;

/**
 * The description of a Firehose stream. This is a stored format.
 *
 * @param id distinguishes streams of the same name, and is also the id of the main delivery
 * @param encryption null if it has never been encrypted
 * @param endingBackup the bucket of a backup that was turned off and still has records to deliver. It is new in version 3.
 */
public record DeliveryStream(
        FirehoseArn arn,
        UUID id,
        long createdMillis,
        Phase phase,
        Input input,
        Configuration destination,
        SortedMap<String, String> tags,
        @Nullable Encryption encryption,
        @Nullable Settings endingBackup) {
    /** {@code dueMillis} is when CREATING or DELETING may end. */
    public record Phase(DeliveryStreamStatus status, long dueMillis) {
        public static final Phase ACTIVE = new Phase(DeliveryStreamStatus.ACTIVE, 0);
    }

    /** {@code stream} is null unless the source is a Kinesis stream. */
    public record Input(
            DeliveryStreamType type,
            Settings settings,
            @Nullable StreamReference stream) {
        public SourceSettings.Kinesis kinesis() {
            return settings.as(SourceSettings.Kinesis.class);
        }

        public SourceSettings.Topic topic() {
            return settings.as(SourceSettings.Topic.class);
        }
    }

    /**
     * How records that are put are encrypted. A change applies at once, but is described as in progress until
     * {@code dueMillis}. {@code key} is null once encryption has been stopped.
     */
    public record Encryption(@Nullable String key, long dueMillis, RecentChanges changes) {}

    /** Returns null unless records that are put are encrypted. */
    public @Nullable String key() {
        return encryption == null ? null : encryption.key();
    }

    public Scope scope() {
        return arn.scope();
    }

    public DeliveryStreamStatus status() {
        return phase.status();
    }

    public boolean servesData() {
        return status() == DeliveryStreamStatus.ACTIVE;
    }

    public boolean takesPuts() {
        return input.type() == DeliveryStreamType.DIRECT_PUT;
    }

    /** Returns the log that holds direct puts. */
    public LogId log() {
        return new LogId(id);
    }

    /** Returns the backup's bucket if the backup is on, or is off and still has records to deliver. */
    public Optional<Settings> backup() {
        return destination.backup().or(() -> Optional.ofNullable(endingBackup));
    }

    public UUID backupId() {
        return UUID.nameUUIDFromBytes(("backup/" + id).getBytes(UTF_8));
    }

    /** Returns the prefix of the keys of its checkpoints. */
    public String sourceKey() {
        return input.stream() != null ? input.stream().key() : arn.scope().key() + id + "/";
    }

    public void requireActive() {
        if (!servesData()) {
            throw notActive();
        }
    }

    public AwsException notActive() {
        return FirehoseErrors.inUse("Firehose " + arn.name() + " under account "
                + arn.scope().account() + " is not in the ACTIVE state, but in " + status() + ".");
    }

    public DeliveryStream with(Phase changed) {
        return new DeliveryStream(arn, id, createdMillis, changed, input, destination, tags, encryption, endingBackup);
    }

    public DeliveryStream with(StreamReference changed) {
        Input next = new Input(input.type(), input.settings(), changed);
        return new DeliveryStream(arn, id, createdMillis, phase, next, destination, tags, encryption, endingBackup);
    }

    public DeliveryStream with(Configuration changed) {
        return new DeliveryStream(arn, id, createdMillis, phase, input, changed, tags, encryption, endingBackup);
    }

    public DeliveryStream withEndingBackup(@Nullable Settings changed) {
        return new DeliveryStream(arn, id, createdMillis, phase, input, destination, tags, encryption, changed);
    }

    public DeliveryStream withTags(SortedMap<String, String> changed) {
        return new DeliveryStream(arn, id, createdMillis, phase, input, destination, changed, encryption, endingBackup);
    }

    public DeliveryStream with(Encryption changed) {
        return new DeliveryStream(arn, id, createdMillis, phase, input, destination, tags, changed, endingBackup);
    }
}
