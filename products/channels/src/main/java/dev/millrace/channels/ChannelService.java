package dev.millrace.channels;

import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Channels;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.Page;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.rpc.Service;
import java.io.DataInput;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import software.amazon.awssdk.services.kinesis.model.ChannelStatus;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.CreateChannelResponse;
import software.amazon.awssdk.services.kinesis.model.DeleteChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeChannelResponse;
import software.amazon.awssdk.services.kinesis.model.ListChannelsRequest;
import software.amazon.awssdk.services.kinesis.model.ListChannelsResponse;
import software.amazon.awssdk.services.kinesis.model.StreamFilter;
import software.amazon.awssdk.services.kinesis.model.UpdateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateChannelResponse;

/** The five channel operations, which belong to the Kinesis API. */
public record ChannelService(
        Channels channels,
        ChannelCreation creation,
        Dispatcher dispatcher,
        Tokens tokens,
        InstantSource clock,
        TransitionTime transitionTime) {
    private static final int MAX_PAGE = 100;

    // How long a call waits for its channel to be ACTIVE or gone, so that callers seldom need a waiter.
    // It is well under the 10 s after which the Java SDK repeats a call.
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    public void route(Service api) {
        api.queryBy("CreateChannel", CreateChannelRequest::builder, ChannelRequests::streamOf, this::create)
                .needs(ChannelService::permissionsToCreate);
        api.query("DescribeChannel", DescribeChannelRequest::builder, ChannelArn::of, this::describe);
        api.query("UpdateChannel", UpdateChannelRequest::builder, ChannelArn::of, this::update);
        api.command("DeleteChannel", DeleteChannelRequest::builder, ChannelArn::of, this::delete);
        api.query("ListChannels", ListChannelsRequest::builder, Account::of, this::list);
    }

    private static List<Permission> permissionsToCreate(
            Permission own, StreamArn stream, CreateChannelRequest request) {
        List<Permission> needed = new ArrayList<>(List.of(own, own.withAction("kinesis:AssociateStreamsWithChannel")));
        if (!request.tags().isEmpty()) {
            needed.add(Permission.on("kinesis:TagResource", new ChannelArn(stream.scope(), "*").arn())
                    .withConditionKeys(own.conditionKeys()));
        }
        return needed;
    }

    private CreateChannelResponse create(Caller caller, StreamArn stream, CreateChannelRequest request) {
        Channel channel = creation.create(caller, stream, request);
        dispatcher.awaitDue(List.of(channel.arn().toString()), TIMEOUT);
        return CreateChannelResponse.builder()
                .channelDescription(ChannelDescriptions.describe(channel, ChannelStatus.CREATING))
                .build();
    }

    private DescribeChannelResponse describe(ChannelArn arn, DescribeChannelRequest request) {
        Channel channel = channels.require(arn);
        return DescribeChannelResponse.builder()
                .channelDescription(ChannelDescriptions.describe(channel, channel.statusAt(clock.millis())))
                .build();
    }

    private UpdateChannelResponse update(ChannelArn arn, UpdateChannelRequest request) {
        Channel updated = channels.update(arn, (channel, transaction) -> {
            long now = clock.millis();
            Channel.Options options = ChannelRequests.updated(channel, request);
            if (channel.statusAt(now) != ChannelStatus.ACTIVE) {
                throw channel.notActive(now);
            }
            return channel.with(options)
                    .with(new Channel.Phase(ChannelStatus.UPDATING, transitionTime.dueFrom(now), null));
        });
        return UpdateChannelResponse.builder()
                .channelDescription(ChannelDescriptions.describe(updated, ChannelStatus.UPDATING))
                .build();
    }

    private void delete(ChannelArn arn, DeleteChannelRequest request) {
        channels.update(
                arn,
                (channel, transaction) -> channel.phase().status() == ChannelStatus.DELETING
                        ? channel
                        : channel.with(channel.phase().deleting(transitionTime.dueFrom(clock.millis()))));
        dispatcher.awaitDue(List.of(arn.toString()), TIMEOUT);
    }

    private ListChannelsResponse list(Account account, ListChannelsRequest request) {
        String scope = account.scope().key();
        String after = request.nextToken() == null
                ? scope
                : tokens.openPage(Tokens.Kind.CHANNEL_PAGE, request.nextToken(), DataInput::readUTF);
        if (!after.startsWith(scope)) {
            throw Tokens.invalidPage();
        }
        Page<Channel> page = Page.of(
                channels.list(account.scope())
                        .filter(channel -> (scope + channel.definition().name()).compareTo(after) > 0)
                        .filter(channel -> matches(
                                request.streamFilter(), channel.definition().input())),
                Page.size(request.maxResults(), MAX_PAGE));
        long now = clock.millis();
        return ListChannelsResponse.builder()
                .channelSummaries(page.map(channel -> ChannelDescriptions.summarize(channel, channel.statusAt(now))))
                .nextToken(
                        page.hasMore()
                                ? tokenAfter(scope + page.last().definition().name())
                                : null)
                .build();
    }

    private String tokenAfter(String last) {
        return tokens.sign(Tokens.Kind.CHANNEL_PAGE, out -> out.writeUTF(last));
    }

    private static boolean matches(List<StreamFilter> filters, Channel.Input input) {
        return filters.isEmpty()
                || filters.stream()
                        .filter(filter -> filter.streamARN()
                                .equals(input.source().stream().toString()))
                        .map(StreamFilter::streamCreationTimestamp)
                        .anyMatch(created -> created == null || created.toEpochMilli() == input.streamCreatedMillis());
    }
}
