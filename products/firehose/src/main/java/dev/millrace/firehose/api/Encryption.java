package dev.millrace.firehose.api;

import static software.amazon.awssdk.services.firehose.model.DeliveryStreamEncryptionStatus.DISABLED;
import static software.amazon.awssdk.services.firehose.model.DeliveryStreamEncryptionStatus.DISABLING;
import static software.amazon.awssdk.services.firehose.model.DeliveryStreamEncryptionStatus.ENABLED;
import static software.amazon.awssdk.services.firehose.model.DeliveryStreamEncryptionStatus.ENABLING;

import dev.millrace.access.Access;
import dev.millrace.access.keys.KeyException;
import dev.millrace.access.keys.KeyName;
import dev.millrace.access.keys.Keys;
import dev.millrace.access.keys.MasterKey;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.streams.catalog.RecentChanges;
import dev.millrace.wire.Caller;
import dev.millrace.wire.auth.Refusal;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamEncryptionConfiguration;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamEncryptionConfigurationInput;
import software.amazon.awssdk.services.firehose.model.KeyType;
import software.amazon.awssdk.services.firehose.model.StartDeliveryStreamEncryptionRequest;
import software.amazon.awssdk.services.firehose.model.StartDeliveryStreamEncryptionResponse;
import software.amazon.awssdk.services.firehose.model.StopDeliveryStreamEncryptionRequest;
import software.amazon.awssdk.services.firehose.model.StopDeliveryStreamEncryptionResponse;

/** The operations that start and stop server-side encryption of direct puts. Stored records are not changed. */
public record Encryption(
        DeliveryStreams streams, Keys keys, Access access, InstantSource clock, FirehoseSettings settings) {
    private static final int CHANGES_PER_DAY = 25;
    private static final int STREAMS_PER_KEY = 500;

    public StartDeliveryStreamEncryptionResponse start(
            Caller caller, FirehoseArn arn, StartDeliveryStreamEncryptionRequest request) {
        // Check first: admitting a key may create it, and a call that fails should create nothing.
        requireChangeable(streams.require(arn));
        String key = admit(caller, arn, request.deliveryStreamEncryptionConfigurationInput());
        streams.update(arn, (stream, transaction) -> {
            requireChangeable(stream);
            return changed(stream, key);
        });
        return StartDeliveryStreamEncryptionResponse.builder().build();
    }

    public StopDeliveryStreamEncryptionResponse stop(FirehoseArn arn, StopDeliveryStreamEncryptionRequest request) {
        streams.update(arn, (stream, transaction) -> {
            requireChangeable(stream);
            return stream.key() == null ? stream : changed(stream, null);
        });
        return StopDeliveryStreamEncryptionResponse.builder().build();
    }

    /** Returns a stream that is about to be created, with the encryption that was asked for. */
    DeliveryStream ofNewStream(
            Caller caller, DeliveryStream stream, @Nullable DeliveryStreamEncryptionConfigurationInput input) {
        if (input == null) {
            return stream;
        }
        requireDirect(stream);
        return stream.with(new DeliveryStream.Encryption(
                admit(caller, stream.arn(), input), stream.phase().dueMillis(), RecentChanges.NONE));
    }

    DeliveryStreamEncryptionConfiguration describe(DeliveryStream stream) {
        String key = stream.key();
        DeliveryStreamEncryptionConfiguration.Builder described = DeliveryStreamEncryptionConfiguration.builder();
        if (key == null) {
            return described.status(isChanging(stream) ? DISABLING : DISABLED).build();
        }
        boolean owned = key.equals(KeyName.OF_FIREHOSE);
        return described
                .status(isChanging(stream) ? ENABLING : ENABLED)
                .keyType(owned ? KeyType.AWS_OWNED_CMK : KeyType.CUSTOMER_MANAGED_CMK)
                .keyARN(owned ? null : key)
                .build();
    }

    private String admit(Caller caller, FirehoseArn arn, @Nullable DeliveryStreamEncryptionConfigurationInput input) {
        String key = input == null ? null : input.keyARN();
        FirehoseErrors.require(
                (key != null) == (input != null && input.keyType() == KeyType.CUSTOMER_MANAGED_CMK),
                "KeyARN is required when KeyType is CUSTOMER_MANAGED_CMK, and cannot be given otherwise.");
        if (key == null) {
            keys.admit(new KeyName(arn.scope(), KeyName.OF_FIREHOSE), KeyName.OF_FIREHOSE);
            return KeyName.OF_FIREHOSE;
        }
        requireGrant(caller, key);
        long users = streams.list(arn.scope(), "")
                .filter(other -> key.equals(other.key()) && !other.arn().equals(arn))
                .count();
        if (users >= settings.limits().fixed(STREAMS_PER_KEY)) {
            throw FirehoseErrors.limitExceeded("One key encrypts at most " + STREAMS_PER_KEY + " Firehose streams.");
        }
        MasterKey found = keys.admit(new KeyName(arn.scope(), key), KeyName.OF_FIREHOSE);
        FirehoseErrors.require(found.home() != MasterKey.Home.MANAGED, key + " is not a customer managed key.");
        // A keyring's key can be named by an ARN of any account. Policies refer to it by the stream's account.
        requireGrant(caller, found.name().text());
        return key;
    }

    /** As on AWS, only this caller needs a permission on the key. Producers need none. */
    private void requireGrant(Caller caller, String key) {
        List<String> via = List.of("firehose." + caller.scope().region() + ".amazonaws.com");
        try {
            access.of(caller).requireOfIdentity("kms:CreateGrant", key, Map.of("kms:viaservice", via));
        } catch (Refusal e) {
            throw new KeyException(KeyException.Kind.ACCESS_DENIED, e.getMessage());
        }
    }

    private DeliveryStream changed(DeliveryStream stream, @Nullable String key) {
        long now = clock.millis();
        RecentChanges changes = stream.encryption() == null
                ? RecentChanges.NONE
                : stream.encryption().changes();
        if (changes.countAt(now) >= settings.limits().fixed(CHANGES_PER_DAY)) {
            throw FirehoseErrors.limitExceeded("Encryption can be started and stopped at most " + CHANGES_PER_DAY
                    + " times in 24 hours for one Firehose stream.");
        }
        return stream.with(
                new DeliveryStream.Encryption(key, settings.transitionTime().dueFrom(now), changes.plus(now)));
    }

    private void requireChangeable(DeliveryStream stream) {
        stream.requireActive();
        requireDirect(stream);
        if (isChanging(stream)) {
            throw FirehoseErrors.inUse("The encryption of Firehose "
                    + stream.arn().name() + " is " + describe(stream).status() + ".");
        }
    }

    private boolean isChanging(DeliveryStream stream) {
        return stream.encryption() != null
                && settings.transitionTime().isPending(stream.encryption().dueMillis(), clock.millis());
    }

    private static void requireDirect(DeliveryStream stream) {
        FirehoseErrors.require(
                stream.takesPuts(), "Server-side encryption is only for Firehose streams whose source is Direct PUT.");
    }
}
