package dev.millrace.streams.lifecycle;

import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.Keys;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.base.Futures;
import dev.millrace.streams.attributes.ResourcePolicies;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.catalog.RecentChanges;
import dev.millrace.streams.catalog.StreamSettings;
import dev.millrace.streams.catalog.Transitions;
import dev.millrace.streams.dependents.Dependents;
import dev.millrace.streams.limits.Limits;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamArn;
import java.time.InstantSource;
import software.amazon.awssdk.services.kinesis.model.EncryptionType;
import software.amazon.awssdk.services.kinesis.model.StartStreamEncryptionRequest;
import software.amazon.awssdk.services.kinesis.model.StopStreamEncryptionRequest;

/** StartStreamEncryption and StopStreamEncryption. Records that are stored already stay as they are. */
public final class StreamEncryption {
    private static final int CHANGES_PER_DAY = 25;

    private final Catalog catalog;
    private final Dependents dependents;
    private final Transitions transitions;
    private final ResourcePolicies policies;
    private final Limits limits;
    private final Keys keys;
    private final InstantSource clock;

    public StreamEncryption(
            Catalog catalog,
            Dependents dependents,
            Transitions transitions,
            ResourcePolicies policies,
            Limits limits,
            EncryptingStore encryptingStore) {
        this.catalog = catalog;
        this.dependents = dependents;
        this.transitions = transitions;
        this.policies = policies;
        this.limits = limits;
        this.keys = encryptingStore.keys();
        this.clock = encryptingStore.clock();
    }

    public void start(StreamArn arn, StartStreamEncryptionRequest request) {
        requireKms(request.encryptionType());
        // The request is checked first, because admitting a key may create it, and a failed call must not do that.
        DataStream seen = catalog.require(arn);
        seen.requireActive();
        ration(seen, seen.history().encryptionStarts(), "started");
        boolean managed = keys.admit(new KeyName(arn.scope(), request.keyId()), KeyName.OF_KINESIS)
                        .home()
                == MasterKey.Home.MANAGED;
        transitions.update(arn, (stream, transaction) -> {
            ration(stream, stream.history().encryptionStarts(), "started");
            if (managed) {
                dependents.requireNone(stream, "be encrypted with the AWS managed key", transaction);
                policies.requireUnshared(stream, transaction);
            }
            return stream.with(
                            stream.settings().withEncryption(new StreamSettings.Encryption(request.keyId(), managed)))
                    .with(stream.history().withEncryptionStart(clock.millis()));
        });
    }

    public void stop(StreamArn arn, StopStreamEncryptionRequest request) {
        requireKms(request.encryptionType());
        transitions.update(arn, (stream, transaction) -> {
            StreamSettings.Encryption current = stream.settings().encryption();
            if (current == null) {
                throw KinesisErrors.invalidArgument("Stream " + arn.inAccount() + " is not encrypted.");
            }
            // The current key need not exist any more: losing it is a good reason to stop encrypting.
            if (!current.keyId().equals(request.keyId()) && !exists(new KeyName(arn.scope(), request.keyId()))) {
                throw KinesisErrors.invalidArgument("Invalid keyId.");
            }
            ration(stream, stream.history().encryptionStops(), "stopped");
            return stream.with(stream.settings().withEncryption(null))
                    .with(stream.history().withEncryptionStop(clock.millis()));
        });
    }

    private boolean exists(KeyName name) {
        try {
            Futures.await(keys.find(name));
            return true;
        } catch (KeyException e) {
            return e.kind() != KeyException.Kind.NOT_FOUND;
        }
    }

    private void ration(DataStream stream, RecentChanges changes, String done) {
        if (changes.countAt(clock.millis()) >= limits.fixed(CHANGES_PER_DAY)) {
            throw KinesisErrors.limitExceeded(
                    "The encryption of stream " + stream.arn().inAccount() + " can be " + done + " at most "
                            + CHANGES_PER_DAY + " times in 24 hours.");
        }
    }

    private static void requireKms(EncryptionType type) {
        if (type != EncryptionType.KMS) {
            throw KinesisErrors.invalidArgument("EncryptionType must be KMS.");
        }
    }
}
