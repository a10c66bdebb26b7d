package dev.millrace.streams;

import static dev.millrace.streams.KinesisModel.CONSTRAINTS;

import dev.millrace.streams.attributes.ResourcePolicies;
import dev.millrace.streams.attributes.Tags;
import dev.millrace.streams.capacity.Advantage;
import dev.millrace.streams.capacity.CapacityModes;
import dev.millrace.streams.capacity.Resharding;
import dev.millrace.streams.fanout.ConsumerRegistry;
import dev.millrace.streams.fanout.Subscriptions;
import dev.millrace.streams.lifecycle.Lifecycle;
import dev.millrace.streams.lifecycle.RetentionPeriods;
import dev.millrace.streams.lifecycle.SettingUpdates;
import dev.millrace.streams.lifecycle.StreamEncryption;
import dev.millrace.streams.limits.Quotas;
import dev.millrace.streams.listing.Descriptions;
import dev.millrace.streams.listing.ShardListing;
import dev.millrace.streams.naming.Account;
import dev.millrace.streams.naming.ConsumerArn;
import dev.millrace.streams.naming.StreamArn;
import dev.millrace.streams.reading.Polling;
import dev.millrace.streams.writing.Puts;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.util.List;
import software.amazon.awssdk.services.kinesis.model.AddTagsToStreamRequest;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DecreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.DeleteStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DeregisterStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeAccountSettingsRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeLimitsRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryRequest;
import software.amazon.awssdk.services.kinesis.model.DisableEnhancedMonitoringRequest;
import software.amazon.awssdk.services.kinesis.model.EnableEnhancedMonitoringRequest;
import software.amazon.awssdk.services.kinesis.model.GetResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.GetShardIteratorRequest;
import software.amazon.awssdk.services.kinesis.model.IncreaseStreamRetentionPeriodRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamConsumersRequest;
import software.amazon.awssdk.services.kinesis.model.ListStreamsRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForResourceRequest;
import software.amazon.awssdk.services.kinesis.model.ListTagsForStreamRequest;
import software.amazon.awssdk.services.kinesis.model.MergeShardsRequest;
import software.amazon.awssdk.services.kinesis.model.PutResourcePolicyRequest;
import software.amazon.awssdk.services.kinesis.model.RegisterStreamConsumerRequest;
import software.amazon.awssdk.services.kinesis.model.RemoveTagsFromStreamRequest;
import software.amazon.awssdk.services.kinesis.model.SplitShardRequest;
import software.amazon.awssdk.services.kinesis.model.StartStreamEncryptionRequest;
import software.amazon.awssdk.services.kinesis.model.StopStreamEncryptionRequest;
import software.amazon.awssdk.services.kinesis.model.TagResourceRequest;
import software.amazon.awssdk.services.kinesis.model.UntagResourceRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateAccountSettingsRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateMaxRecordSizeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateShardCountRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamModeRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamRecordDistributionStrategyRequest;
import software.amazon.awssdk.services.kinesis.model.UpdateStreamWarmThroughputRequest;

/** Registers each operation of Kinesis with its request type, the resource that it acts on, and its handler. */
final class KinesisRoutes {
    /** Operations of the API that this server knows and refuses. */
    private static final List<String> UNSUPPORTED = List.of(
            "CreateQueue",
            "DeleteQueue",
            "DescribeQueue",
            "ListQueues",
            "UpdateQueue",
            "ReceiveQueueRecords",
            "AcknowledgeQueueRecords",
            "UpdateQueueRecordsVisibility",
            "ReceiveDeadLetterQueueRecords",
            "AcknowledgeDeadLetterQueueRecords",
            "UpdateDeadLetterQueueRecordsVisibility",
            "RestoreDeadLetterQueueRecords");

    private final Service api;

    KinesisRoutes(Service api) {
        this.api = api;
        UNSUPPORTED.forEach(api::refuse);
    }

    void streams(Lifecycle lifecycle, Descriptions descriptions, ShardListing shards) {
        api.command("CreateStream", CreateStreamRequest::builder, StreamArn::of, lifecycle::create)
                .needs(Operation.Needs.andToTag("kinesis:AddTagsToStream"));
        api.command("DeleteStream", DeleteStreamRequest::builder, StreamArn::of, lifecycle::delete);
        api.query("DescribeStream", DescribeStreamRequest::builder, StreamArn::of, descriptions::describe);
        api.query(
                "DescribeStreamSummary", DescribeStreamSummaryRequest::builder, StreamArn::of, descriptions::summarize);
        api.query("ListStreams", ListStreamsRequest::builder, Account::of, descriptions::list);
        api.query("ListShards", ListShardsRequest::builder, shards::locate, shards::list);
    }

    void capacity(Resharding resharding, CapacityModes modes) {
        api.command("SplitShard", SplitShardRequest::builder, StreamArn::of, resharding::split);
        api.command("MergeShards", MergeShardsRequest::builder, StreamArn::of, resharding::merge);
        api.query("UpdateShardCount", UpdateShardCountRequest::builder, StreamArn::of, resharding::updateCount);
        api.command("UpdateStreamMode", UpdateStreamModeRequest::builder, StreamArn::of, modes::updateMode);
        api.query(
                "UpdateStreamWarmThroughput",
                UpdateStreamWarmThroughputRequest::builder,
                StreamArn::of,
                modes::updateWarm);
    }

    void account(Quotas quotas, Advantage advantage) {
        api.query("DescribeLimits", DescribeLimitsRequest::builder, Account::of, quotas::describe);
        api.query("DescribeAccountSettings", DescribeAccountSettingsRequest::builder, Account::of, advantage::describe);
        api.query("UpdateAccountSettings", UpdateAccountSettingsRequest::builder, Account::of, advantage::update);
    }

    void settings(RetentionPeriods retention, SettingUpdates updates, StreamEncryption encryption) {
        api.command(
                "IncreaseStreamRetentionPeriod",
                IncreaseStreamRetentionPeriodRequest::builder,
                StreamArn::of,
                retention::increase);
        api.command(
                "DecreaseStreamRetentionPeriod",
                DecreaseStreamRetentionPeriodRequest::builder,
                StreamArn::of,
                retention::decrease);
        api.command(
                "UpdateMaxRecordSize",
                UpdateMaxRecordSizeRequest::builder,
                StreamArn::of,
                updates::updateMaxRecordSize);
        api.command(
                "UpdateStreamRecordDistributionStrategy",
                UpdateStreamRecordDistributionStrategyRequest::builder,
                StreamArn::of,
                updates::updateDistribution);
        api.query(
                "EnableEnhancedMonitoring",
                EnableEnhancedMonitoringRequest::builder,
                StreamArn::of,
                updates::enableMonitoring);
        api.query(
                "DisableEnhancedMonitoring",
                DisableEnhancedMonitoringRequest::builder,
                StreamArn::of,
                updates::disableMonitoring);
        api.command("StartStreamEncryption", StartStreamEncryptionRequest::builder, StreamArn::of, encryption::start);
        api.command("StopStreamEncryption", StopStreamEncryptionRequest::builder, StreamArn::of, encryption::stop);
    }

    void tagsAndPolicies(Tags tags, ResourcePolicies policies) {
        api.command("AddTagsToStream", AddTagsToStreamRequest::builder, StreamArn::of, tags::addToStream);
        api.command(
                "RemoveTagsFromStream", RemoveTagsFromStreamRequest::builder, StreamArn::of, tags::removeFromStream);
        api.query("ListTagsForStream", ListTagsForStreamRequest::builder, StreamArn::of, tags::listForStream);
        api.command("TagResource", TagResourceRequest::builder, tags::locate, tags::tag);
        api.command("UntagResource", UntagResourceRequest::builder, tags::locate, tags::untag);
        api.query("ListTagsForResource", ListTagsForResourceRequest::builder, tags::locate, tags::listForResource);
        api.command("PutResourcePolicy", PutResourcePolicyRequest::builder, ConsumerArn::orStream, policies::put);
        api.query("GetResourcePolicy", GetResourcePolicyRequest::builder, ConsumerArn::orStream, policies::get);
        api.command(
                "DeleteResourcePolicy", DeleteResourcePolicyRequest::builder, ConsumerArn::orStream, policies::delete);
    }

    void consumers(ConsumerRegistry consumers) {
        api.query("RegisterStreamConsumer", RegisterStreamConsumerRequest::builder, StreamArn::of, consumers::register)
                .needs(Operation.Needs.andToTag("kinesis:TagResource"));
        api.command(
                "DeregisterStreamConsumer",
                DeregisterStreamConsumerRequest::builder,
                ConsumerArn::of,
                consumers::deregister);
        api.query(
                "DescribeStreamConsumer", DescribeStreamConsumerRequest::builder, ConsumerArn::of, consumers::describe);
        api.query("ListStreamConsumers", ListStreamConsumersRequest::builder, StreamArn::of, consumers::list);
    }

    void records(Puts puts, Polling polling, Subscriptions subscriptions) {
        api.add(puts.putRecord(CONSTRAINTS));
        api.add(puts.putRecords(CONSTRAINTS));
        api.query("GetShardIterator", GetShardIteratorRequest::builder, StreamArn::of, polling::getShardIterator);
        api.add(polling.getRecords(CONSTRAINTS));
        api.add(subscriptions.subscribeToShard(CONSTRAINTS));
    }
}
