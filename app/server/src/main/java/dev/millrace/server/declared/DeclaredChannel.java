package dev.millrace.server.declared;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.wire.Caller;
import dev.millrace.wire.model.Shapes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.kinesis.model.ChannelSummary;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeChannelResponse;
import software.amazon.awssdk.services.kinesis.model.ListChannelsRequest;
import software.amazon.awssdk.services.kinesis.model.ListChannelsResponse;
import software.amazon.awssdk.services.kinesis.model.UpdateChannelRequest;

/** An entry of {@code channels}. */
public record DeclaredChannel(CreateChannelRequest request) implements Declared {
    private static final String FRESHNESS = "DataFreshnessInSeconds";
    private static final int DEFAULT_FRESHNESS_SECONDS = 300;
    private static final String LOGGING = "LoggingConfiguration";
    private static final List<String> DESTINATIONS =
            List.of("S3DestinationConfiguration", "S3TablesDestinationConfiguration");

    @Override
    public String title() {
        return "the channel '" + request.channelName() + "'";
    }

    @Override
    public String id() {
        return "channel/" + request.channelName();
    }

    @Override
    public ObjectNode members() {
        ObjectNode members = EntryJson.of(request, request.tags());
        for (String name : DESTINATIONS) {
            if (members.get(name) instanceof ObjectNode destination && !destination.has(FRESHNESS)) {
                destination.put(FRESHNESS, DEFAULT_FRESHNESS_SECONDS);
            }
        }
        return members;
    }

    @Override
    public Optional<Found> find(ServiceApis apis, Caller caller) {
        return findArn(apis, caller)
                .flatMap(arn -> apis.find(
                        caller,
                        DescribeChannelRequest.builder().channelARN(arn).build(),
                        DescribeChannelResponse.class))
                .map(DescribeChannelResponse::channelDescription)
                .map(channel -> new Found(
                        channel.channelARN(),
                        channel.channelARN(),
                        "",
                        EntryJson.of(channel, KinesisTags.of(channel.channelARN(), apis, caller))));
    }

    @Override
    public List<SdkPojo> updates(Found found, Changes changes) {
        ObjectNode update = EntryJson.parse("{}");
        for (String name : DESTINATIONS) {
            String member = "/" + name + "/" + FRESHNESS;
            if (changes.take(member)) {
                update.putObject(name).put(FRESHNESS, changes.wanted(member).asInt(DEFAULT_FRESHNESS_SECONDS));
            }
        }
        if (changes.take("/" + LOGGING)) {
            ObjectNode logs = changes.merged().withObject("/" + LOGGING + "/CloudWatchLogs");
            update.putObject(LOGGING).set("CloudWatchLogs", EntryJson.withDefaults(logs, "{\"Enabled\": false}"));
        }
        // Tags come first, since the update leaves the channel UPDATING.
        List<SdkPojo> updates = new ArrayList<>(KinesisTags.updates(found.arn(), changes));
        if (!update.isEmpty()) {
            updates.add(
                    Shapes.fromJson(update.put("ChannelARN", found.arn()).toString(), UpdateChannelRequest::builder));
        }
        return updates;
    }

    private Optional<String> findArn(ServiceApis apis, Caller caller) {
        String token = null;
        do {
            ListChannelsResponse page = (ListChannelsResponse) apis.call(
                    caller, ListChannelsRequest.builder().nextToken(token).build());
            for (ChannelSummary channel : page.channelSummaries()) {
                if (channel.channelName().equals(request.channelName())) {
                    return Optional.of(channel.channelARN());
                }
            }
            token = page.nextToken();
        } while (token != null);
        return Optional.empty();
    }
}
