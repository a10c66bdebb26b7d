package dev.millrace.channels;

import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Channels;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.Page;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.naming.Tokens;
import dev.millrace.wire.Caller;
import java.io.DataInput;
import java.time.Duration;
import java.time.InstantSource;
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

/** The five channel operations. */
record ChannelCalls(
        Channels channels,
        ChannelCreation creation,
        Dispatcher dispatcher,
        Tokens tokens,
        InstantSource clock,
        Duration transitionTime) {
    private static final int MAX_PAGE = 100;

    // How long a call waits for its channel to be ACTIVE or gone, so that callers seldom need a waiter. The Java SDK
    // would repeat the call after 10 s.
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    CreateChannelResponse create(Caller caller, StreamArn stream, CreateChannelRequest request) {
        Channel channel = creation.create(caller, stream, request);
        awaitJobOf(channel.arn());
        return CreateChannelResponse.builder()
                .channelDescription(ChannelDescriptions.describe(channel, ChannelStatus.CREATING))
                .build();
    }

    DescribeChannelResponse describe(ChannelArn arn, DescribeChannelRequest request) {
        Channel channel = channels.require(arn);
        return DescribeChannelResponse.builder()
                .channelDescription(ChannelDescriptions.describe(channel, channel.statusAt(clock.millis())))
                .build();
    }

    UpdateChannelResponse update(ChannelArn arn, UpdateChannelRequest request) {
        Channel updated = channels.update(arn, (channel, transaction) -> {
            long now = clock.millis();
            Channel.Options options = ChannelRequests.updated(channel, request);
            if (channel.statusAt(now) != ChannelStatus.ACTIVE) {
                throw channel.notActive(now);
            }
            return channel.with(options)
                    .with(new Channel.Phase(ChannelStatus.UPDATING, now + transitionTime.toMillis(), null));
        });
        return UpdateChannelResponse.builder()
                .channelDescription(ChannelDescriptions.describe(updated, ChannelStatus.UPDATING))
                .build();
    }

    void delete(ChannelArn arn, DeleteChannelRequest request) {
        channels.update(
                arn,
                (channel, transaction) -> channel.phase().status() == ChannelStatus.DELETING
                        ? channel
                        : channel.with(channel.phase().deleting(clock.millis() + transitionTime.toMillis())));
        awaitJobOf(arn);
    }

    /** The change is stored, so the call has succeeded whatever comes of this. */
    private void awaitJobOf(ChannelArn arn) {
        dispatcher
                .runDue(arn.toString(), TIMEOUT)
                .exceptionally(failure -> List.of())
                .join();
    }

    ListChannelsResponse list(Account account, ListChannelsRequest request) {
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
                        .filter(channel -> request.streamFilter().isEmpty()
                                || request.streamFilter().stream()
                                        .anyMatch(filter -> matches(
                                                filter, channel.definition().input()))),
                Page.size(request.maxResults(), MAX_PAGE));
        long now = clock.millis();
        return ListChannelsResponse.builder()
                .channelSummaries(page.map(channel -> ChannelDescriptions.summarize(channel, channel.statusAt(now))))
                .nextToken(
                        page.hasMore()
                                ? tokens.sign(
                                        Tokens.Kind.CHANNEL_PAGE,
                                        out -> out.writeUTF(
                                                scope + page.last().definition().name()))
                                : null)
                .build();
    }

    private static boolean matches(StreamFilter filter, Channel.Input input) {
        return filter.streamARN().equals(input.source().stream().toString())
                && (filter.streamCreationTimestamp() == null
                        || filter.streamCreationTimestamp().toEpochMilli() == input.streamCreatedMillis());
    }
}
