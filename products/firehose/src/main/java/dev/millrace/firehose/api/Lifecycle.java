package dev.millrace.firehose.api;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.Access;
import dev.millrace.access.keys.KeyException;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.firehose.model.InlineSecrets;
import dev.millrace.firehose.model.RegionalLimits;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.running.DeliveryPlanner;
import dev.millrace.firehose.running.JobKind;
import dev.millrace.firehose.running.RolePermissions;
import dev.millrace.firehose.sources.SourceType;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.store.Store;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.model.Shapes;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamResponse;
import software.amazon.awssdk.services.firehose.model.DeleteDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.DeleteDeliveryStreamResponse;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamStatus;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;
import software.amazon.awssdk.services.firehose.model.UpdateDestinationRequest;
import software.amazon.awssdk.services.firehose.model.UpdateDestinationResponse;

/** The operations that create, change and delete a Firehose stream. */
public record Lifecycle(
        Store store,
        Access access,
        DeliveryStreams streams,
        Sources sources,
        DeliveryPlanner planner,
        Configurations configurations,
        Encryption encryption,
        Dispatcher dispatcher,
        FirehoseSettings settings) {
    // How long a call waits for its stream to be ACTIVE or gone, so that callers seldom need a waiter.
    private static final Duration TRANSITION_WAIT = Duration.ofSeconds(5);

    /** The source's starting position is stored with the stream, so records that arrive during CREATING are delivered. */
    public CreateDeliveryStreamResponse create(Caller caller, FirehoseArn arn, CreateDeliveryStreamRequest request) {
        long now = now();
        Configuration destination = configurations.created(request, now);
        DeliveryStreamType type = requireNonNullElse(request.deliveryStreamType(), DeliveryStreamType.DIRECT_PUT);
        SourceType source = sources.of(type);
        DeliveryStream plain = new DeliveryStream(
                arn,
                UUID.randomUUID(),
                now,
                transitionTo(DeliveryStreamStatus.CREATING),
                source.inputOf(arn, sourceSettings(type, request)),
                destination,
                Tags.add(request.tags()).applyTo(Map.of()),
                null,
                null);
        verify(caller, plain, Settings.EMPTY);
        DeliveryStream encrypted =
                encryption.ofNewStream(caller, plain, request.deliveryStreamEncryptionConfigurationInput());
        DeliveryStream stream = planner.secrets().toStore(encrypted, null);
        store.state().update(transaction -> {
            planner.claimBuckets(transaction);
            streams.requireAbsent(arn, transaction);
            int quota =
                    settings.limits().fixed(RegionalLimits.streamsIn(arn.scope().region()));
            if (streams.list(arn.scope(), "").count() >= quota) {
                throw FirehoseErrors.limitExceeded("You have already consumed your Firehose quota of " + quota
                        + " streams in " + arn.scope().region() + ".");
            }
            streams.put(stream, transaction);
            source.start(stream, stream.id(), transaction);
            if (destination.backup().isPresent()) {
                source.start(stream, stream.backupId(), transaction);
            }
        });
        awaitJobsOf(arn, JobKind.TRANSITION);
        return CreateDeliveryStreamResponse.builder()
                .deliveryStreamARN(arn.toString())
                .build();
    }

    public UpdateDestinationResponse update(Caller caller, FirehoseArn arn, UpdateDestinationRequest request) {
        streams.update(arn, (stored, transaction) -> {
            DeliveryStream stream = planner.secrets().unwrapOrOmit(stored);
            Configuration before = stream.destination();
            stream.requireActive();
            if (!request.currentDeliveryStreamVersionId().equals(Long.toString(before.version()))) {
                throw AwsException.client(
                        "ConcurrentModificationException",
                        "Cannot update firehose: " + arn.name() + " since the current version id: " + before.version()
                                + " and specified version id: " + request.currentDeliveryStreamVersionId()
                                + " do not match");
            }
            FirehoseErrors.require(
                    request.destinationId().equals(Descriptions.DESTINATION_ID),
                    "Destination Id " + request.destinationId() + " not found");
            DeliveryStream changed = stream.with(configurations.updated(before, request, now()));
            requireNoSecretLost(stored, changed);
            verify(caller, changed, before.settings());
            DeliveryStream next = changed.destination().equals(before)
                    ? stored
                    : planner.secrets().toStore(changed, stored);
            if (changed.destination().backup().isEmpty()) {
                return next.withEndingBackup(stream.backup().orElse(null));
            }
            if (stream.backup().isEmpty()) {
                sources.of(stream).start(stream, stream.backupId(), transaction);
            }
            return next.withEndingBackup(null);
        });
        return UpdateDestinationResponse.builder().build();
    }

    public DeleteDeliveryStreamResponse delete(FirehoseArn arn, DeleteDeliveryStreamRequest request) {
        streams.update(arn, (stream, transaction) -> switch (stream.status()) {
            case CREATING -> throw stream.notActive();
            case DELETING -> stream;
            default -> stream.with(transitionTo(DeliveryStreamStatus.DELETING));
        });
        awaitJobsOf(arn, JobKind.values());
        return DeleteDeliveryStreamResponse.builder().build();
    }

    /** Throws AWS's error unless the caller may store this version. For a new stream, {@code before} is empty. */
    private void verify(Caller caller, DeliveryStream stream, Settings before) {
        sources.of(stream).check(stream.destination());
        MemberRules.requireNoNewViolation(
                before, stream.destination().settings(), stream.scope().region());
        new RolePermissions(access, stream).verify(caller);
        planner.verify(stream);
        // The configuration file is applied at start-up, before a channel or a client could create a table. So a stream
        // that it declares is not checked for its tables, and waits for them.
        if (!caller.equals(Access.operatorIn(caller.scope()))) {
            planner.typeNamed(stream.destination().type()).verifyAdded(stream, before);
        }
    }

    /** If a secret's key is missing, an update must replace the secret. Otherwise the update would silently drop it. */
    private void requireNoSecretLost(DeliveryStream stored, DeliveryStream changed) {
        Configuration after = changed.destination();
        if (after.type().equals(stored.destination().type())
                && !InlineSecrets.hasClear(changed)
                && !after.common().secretsManagerConfiguration().enabled()) {
            try {
                planner.secrets().unwrap(stored);
            } catch (KeyException e) {
                throw FirehoseErrors.invalid(e.getMessage());
            }
        }
    }

    private Settings sourceSettings(DeliveryStreamType type, CreateDeliveryStreamRequest request) {
        String wanted = sources.of(type).name() + "SourceConfiguration";
        for (String member : Shapes.membersSet(request)) {
            FirehoseErrors.require(
                    !member.endsWith("SourceConfiguration") || member.equals(wanted),
                    member + " cannot be given when DeliveryStreamType is " + type + ".");
        }
        return Settings.of(request).member(wanted);
    }

    private DeliveryStream.Phase transitionTo(DeliveryStreamStatus status) {
        return new DeliveryStream.Phase(status, settings.transitionTime().dueFrom(now()));
    }

    private void awaitJobsOf(FirehoseArn arn, JobKind... kinds) {
        dispatcher.awaitDue(Stream.of(kinds).map(kind -> kind.jobOf(arn)).toList(), TRANSITION_WAIT);
    }

    private long now() {
        return store.clock().millis();
    }
}
