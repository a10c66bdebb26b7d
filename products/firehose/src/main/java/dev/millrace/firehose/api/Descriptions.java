package dev.millrace.firehose.api;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.firehose.destinations.s3.S3Type;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.InlineSecrets;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.streams.naming.Page;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;
import software.amazon.awssdk.services.firehose.model.DescribeDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.DescribeDeliveryStreamResponse;
import software.amazon.awssdk.services.firehose.model.DestinationDescription;
import software.amazon.awssdk.services.firehose.model.ListDeliveryStreamsRequest;
import software.amazon.awssdk.services.firehose.model.ListDeliveryStreamsResponse;
import software.amazon.awssdk.services.firehose.model.SourceDescription;

/** The operations that describe and list Firehose streams. */
public record Descriptions(DeliveryStreams streams, Sources sources, Encryption encryption, InlineSecrets secrets) {
    static final String DESTINATION_ID = "destinationId-000000000001";

    private static final int DEFAULT_PAGE = 10;

    public DescribeDeliveryStreamResponse describe(FirehoseArn arn, DescribeDeliveryStreamRequest request) {
        DeliveryStream stream = streams.require(arn);
        Configuration destination = secrets.unwrapOrOmit(stream).destination();
        boolean passed = request.exclusiveStartDestinationId() != null
                && request.exclusiveStartDestinationId().compareTo(DESTINATION_ID) >= 0;
        return DescribeDeliveryStreamResponse.builder()
                .deliveryStreamDescription(description -> description
                        .deliveryStreamName(arn.name())
                        .deliveryStreamARN(arn.toString())
                        .deliveryStreamStatus(stream.status())
                        .deliveryStreamType(stream.input().type())
                        .deliveryStreamEncryptionConfiguration(encryption.describe(stream))
                        .versionId(Long.toString(destination.version()))
                        .createTimestamp(Instant.ofEpochMilli(stream.createdMillis()))
                        .lastUpdateTimestamp(
                                destination.version() == 1 ? null : Instant.ofEpochMilli(destination.updatedMillis()))
                        .source(sourceOf(stream))
                        .destinations(passed ? List.of() : List.of(describe(destination)))
                        .hasMoreDestinations(false))
                .build();
    }

    public ListDeliveryStreamsResponse list(FirehoseArn all, ListDeliveryStreamsRequest request) {
        DeliveryStreamType type = request.deliveryStreamType();
        Page<DeliveryStream> page = Page.of(
                streams.list(all.scope(), requireNonNullElse(request.exclusiveStartDeliveryStreamName(), ""))
                        .filter(stream -> type == null || type == stream.input().type()),
                requireNonNullElse(request.limit(), DEFAULT_PAGE));
        return ListDeliveryStreamsResponse.builder()
                .deliveryStreamNames(page.map(stream -> stream.arn().name()))
                .hasMoreDeliveryStreams(page.hasMore())
                .build();
    }

    /** Reading the settings as a "Description" shape drops every secret but Splunk's token, as on AWS. */
    private static DestinationDescription describe(Configuration destination) {
        Settings settings = destination
                .settings()
                .renaming("S3Configuration", "S3DestinationDescription")
                .renaming("S3BackupConfiguration", "S3BackupDescription");
        Settings described = Settings.EMPTY
                .withText("DestinationId", DESTINATION_ID)
                .with(
                        destination.type() + "DestinationDescription",
                        settings.renaming("VpcConfiguration", "VpcConfigurationDescription"));
        if (destination.type().equals(S3Type.NAME)) {
            described = described.with("S3DestinationDescription", settings);
        }
        return described.as(DestinationDescription::builder);
    }

    private @Nullable SourceDescription sourceOf(DeliveryStream stream) {
        Settings settings = stream.input().settings();
        if (stream.takesPuts() && settings.equals(Settings.EMPTY)) {
            return null;
        }
        String start = "{\"DeliveryStartTimestamp\": " + BigDecimal.valueOf(stream.createdMillis(), 3) + "}";
        return Settings.EMPTY
                .with(sources.of(stream).name() + "SourceDescription", settings.withDefaults(start))
                .as(SourceDescription::builder);
    }
}
