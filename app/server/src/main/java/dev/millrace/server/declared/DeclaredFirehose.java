package dev.millrace.server.declared;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.wire.Caller;
import dev.millrace.wire.model.Shapes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.DescribeDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.DescribeDeliveryStreamResponse;
import software.amazon.awssdk.services.firehose.model.ListTagsForDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.ListTagsForDeliveryStreamResponse;
import software.amazon.awssdk.services.firehose.model.StartDeliveryStreamEncryptionRequest;
import software.amazon.awssdk.services.firehose.model.StopDeliveryStreamEncryptionRequest;
import software.amazon.awssdk.services.firehose.model.Tag;
import software.amazon.awssdk.services.firehose.model.TagDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.UntagDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.UpdateDestinationRequest;

/** An entry of {@code firehose-streams}. */
public record DeclaredFirehose(CreateDeliveryStreamRequest request) implements Declared {
    private static final String DESTINATION = "DestinationConfiguration";
    private static final String ENCRYPTION = "DeliveryStreamEncryptionConfigurationInput";
    private static final Map<String, String> NAMES_IN_UPDATES =
            Map.of("S3Configuration", "S3Update", "S3BackupConfiguration", "S3BackupUpdate");

    @Override
    public String title() {
        return "the Firehose stream '" + name() + "'";
    }

    @Override
    public String id() {
        return "firehose/" + name();
    }

    @Override
    public ObjectNode members() {
        ObjectNode members = EntryJson.of(request, byKey(request.tags()));
        EntryJson.rename(members, "S3" + DESTINATION, "ExtendedS3" + DESTINATION);
        return EntryJson.withDefaults(members, "{\"DeliveryStreamType\": \"DirectPut\"}");
    }

    @Override
    public Optional<Found> find(ServiceApis apis, Caller caller) {
        SdkPojo lookup = DescribeDeliveryStreamRequest.builder()
                .deliveryStreamName(name())
                .build();
        return apis.find(caller, lookup, DescribeDeliveryStreamResponse.class)
                .map(DescribeDeliveryStreamResponse::deliveryStreamDescription)
                .map(stream -> {
                    ListTagsForDeliveryStreamResponse tags = (ListTagsForDeliveryStreamResponse) apis.call(
                            caller,
                            ListTagsForDeliveryStreamRequest.builder()
                                    .deliveryStreamName(name())
                                    .build());
                    return new Found(
                            stream.deliveryStreamARN(),
                            stream.createTimestamp().toString(),
                            stream.versionId(),
                            asCreated(EntryJson.of(stream, byKey(tags.tags()))));
                });
    }

    @Override
    public List<SdkPojo> updates(Found found, Changes changes) {
        List<SdkPojo> updates = new ArrayList<>();
        destination().flatMap(name -> destinationUpdate(name, found, changes)).ifPresent(updates::add);
        if (changes.take("/" + ENCRYPTION)) {
            updates.add(
                    request.deliveryStreamEncryptionConfigurationInput() == null
                            ? StopDeliveryStreamEncryptionRequest.builder()
                                    .deliveryStreamName(name())
                                    .build()
                            : StartDeliveryStreamEncryptionRequest.builder()
                                    .deliveryStreamName(name())
                                    .deliveryStreamEncryptionConfigurationInput(
                                            request.deliveryStreamEncryptionConfigurationInput())
                                    .build());
        }
        updates.addAll(changes.tagCalls(
                tags -> TagDeliveryStreamRequest.builder()
                        .deliveryStreamName(name())
                        .tags(tags.entrySet().stream()
                                .map(tag -> Tag.builder()
                                        .key(tag.getKey())
                                        .value(tag.getValue())
                                        .build())
                                .toList())
                        .build(),
                keys -> UntagDeliveryStreamRequest.builder()
                        .deliveryStreamName(name())
                        .tagKeys(keys)
                        .build()));
        return updates;
    }

    @Override
    public void update(ServiceApis apis, Caller caller, SdkPojo update, Changes changes) {
        if (update instanceof UpdateDestinationRequest destination) {
            List<JsonPointer> reset = changes.removed().stream()
                    .filter(member -> destination().equals(Optional.of(member.getMatchingProperty())))
                    .map(JsonPointer::tail)
                    .toList();
            apis.destinations().update(caller, destination, reset);
        } else {
            apis.call(caller, update);
        }
    }

    private Optional<SdkPojo> destinationUpdate(String name, Found found, Changes changes) {
        String at = "/" + name;
        String updateName = name.replace(DESTINATION, "DestinationUpdate");
        Set<String> changeable = membersOf(updateName);
        ObjectNode settings = EntryJson.parse("{}");
        if (found.members().has(name)) {
            JsonNode merged = changes.merged().path(name);
            boolean changed = false;
            for (String member : changes.under(at)) {
                String first = JsonPointer.compile(member).tail().getMatchingProperty();
                if (first != null && (changeable.contains(first) || changeable.contains(NAMES_IN_UPDATES.get(first)))) {
                    changed |= changes.take(member);
                    if (merged.has(first)) {
                        settings.set(first, merged.get(first));
                    }
                }
            }
            if (!changed) {
                return Optional.empty();
            }
        } else if (!changes.wasInFile(at) && changes.take(at)) {
            // The file names another kind of destination, which replaces the old one whole.
            found.members().fieldNames().forEachRemaining(old -> {
                if (old.endsWith(DESTINATION)) {
                    changes.take("/" + old);
                }
            });
            settings.setAll((ObjectNode) changes.wanted(at));
        } else {
            return Optional.empty();
        }
        NAMES_IN_UPDATES.forEach((created, updated) -> {
            if (changeable.contains(updated)) {
                EntryJson.rename(settings, created, updated);
            }
        });
        ObjectNode update = EntryJson.parse("{}")
                .put("DeliveryStreamName", name())
                .put("CurrentDeliveryStreamVersionId", found.version())
                .put(
                        "DestinationId",
                        found.members().at("/Destinations/0/DestinationId").asText());
        update.set(updateName, settings);
        return Optional.of(Shapes.fromJson(update.toString(), UpdateDestinationRequest::builder));
    }

    private Optional<String> destination() {
        return members()
                .propertyStream()
                .map(Map.Entry::getKey)
                .filter(name -> name.endsWith(DESTINATION))
                .findFirst();
    }

    private String name() {
        return request.deliveryStreamName();
    }

    private static Set<String> membersOf(String updateName) {
        return UpdateDestinationRequest.builder().sdkFields().stream()
                .filter(field -> field.memberName().equals(updateName))
                .flatMap(field -> field.constructor().get().sdkFields().stream())
                .map(SdkField::memberName)
                .collect(toSet());
    }

    /** Gives the members of a description the names that they have at creation. */
    private static ObjectNode asCreated(ObjectNode stream) {
        stream.path("Source")
                .forEachEntry((name, source) -> stream.set(name.replace("Description", "Configuration"), source));
        stream.at("/Destinations/0").forEachEntry((name, described) -> {
            // A bucket is described twice, and the extended description has all its members.
            if (described instanceof ObjectNode destination && !name.equals("S3DestinationDescription")) {
                EntryJson.rename(destination, "S3DestinationDescription", "S3Configuration");
                EntryJson.rename(destination, "S3BackupDescription", "S3BackupConfiguration");
                EntryJson.rename(destination, "VpcConfigurationDescription", "VpcConfiguration");
                stream.set(name.replace("Description", "Configuration"), destination);
            }
        });
        if (stream.get("DeliveryStreamEncryptionConfiguration") instanceof ObjectNode encryption
                && encryption.has("KeyType")) {
            stream.set(ENCRYPTION, encryption.without("Status"));
        }
        return stream;
    }

    private static Map<String, String> byKey(List<Tag> tags) {
        Map<String, String> values = new HashMap<>();
        tags.forEach(tag -> values.put(String.valueOf(tag.key()), requireNonNullElse(tag.value(), "")));
        return values;
    }
}
