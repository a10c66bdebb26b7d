package dev.millrace.channels;

import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.access.buckets.BucketLocation;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Channels;
import dev.millrace.delivery.engine.Engine;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.delivery.scheduling.Scheduler;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.streams.KinesisService;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.wire.Permission;
import dev.millrace.wire.rpc.Service;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteChannelRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeChannelRequest;
import software.amazon.awssdk.services.kinesis.model.ListChannelsRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateChannelRequest;

/** Channels: their jobs, and the routes to their operations, which belong to the Kinesis API. */
public final class ChannelService implements Scheduler.Roster {
    private final ChannelJob.Context context;

    /** No record waits longer than {@code longestWait}, whatever its channel's freshness. Channels with a large pattern run on {@code slowThreads}. */
    public ChannelService(
            Engine engine,
            Channels channels,
            BucketAccess buckets,
            Catalogs catalogs,
            Schemas schemas,
            Duration longestWait,
            Executor slowThreads) {
        context = new ChannelJob.Context(engine, channels, buckets, catalogs, schemas, longestWait, slowThreads);
    }

    public void route(KinesisService kinesis, Dispatcher dispatcher, Duration transitionTime) {
        InstantSource clock = context.engine().store().clock();
        ChannelCreation creation = new ChannelCreation(
                kinesis.catalog(),
                context.channels(),
                context.schemas(),
                context.buckets().asServer(),
                new ChannelRights(
                        context.engine().access(), context.engine().store().keys()),
                new BucketLocation(
                        context.engine().store().state(),
                        context.engine().store().cluster(),
                        context.buckets().asServer()),
                clock,
                transitionTime);
        ChannelCalls calls =
                new ChannelCalls(context.channels(), creation, dispatcher, kinesis.tokens(), clock, transitionTime);
        Service api = kinesis.operations();
        api.queryBy("CreateChannel", CreateChannelRequest::builder, ChannelRequests::streamOf, calls::create)
                .needs(ChannelService::toCreate);
        api.query("DescribeChannel", DescribeChannelRequest::builder, ChannelArn::of, calls::describe);
        api.query("UpdateChannel", UpdateChannelRequest::builder, ChannelArn::of, calls::update);
        api.command("DeleteChannel", DeleteChannelRequest::builder, ChannelArn::of, calls::delete);
        api.query("ListChannels", ListChannelsRequest::builder, Account::of, calls::list);
    }

    private static List<Permission> toCreate(Permission own, StreamArn stream, CreateChannelRequest request) {
        List<Permission> needed = new ArrayList<>(List.of(own, own.withAction("kinesis:AssociateStreamsWithChannel")));
        if (!request.tags().isEmpty()) {
            needed.add(Permission.on("kinesis:TagResource", new ChannelArn(stream.scope(), "*").arn())
                    .withConditionKeys(own.conditionKeys()));
        }
        return needed;
    }

    @Override
    public Collection<String> names() {
        return context.channels().all().stream().map(ChannelArn::toString).toList();
    }

    @Override
    public Job jobOf(String name) {
        return new ChannelJob(context, ChannelArn.parse(name));
    }

    @Override
    public JobName nameOf(String job) {
        return context.channels()
                .find(ChannelArn.parse(job))
                .map(Channel::jobName)
                .orElse(JobName.of(job));
    }
}
