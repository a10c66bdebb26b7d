package dev.millrace.firehose;

import static dev.millrace.firehose.model.FirehoseModel.CONSTRAINTS;

import com.fasterxml.jackson.core.JsonPointer;
import dev.millrace.access.Access;
import dev.millrace.access.ResourceAttributes;
import dev.millrace.access.keys.EncryptingStore;
import dev.millrace.base.PeriodicWork;
import dev.millrace.base.ThrottledLog;
import dev.millrace.delivery.activity.DeliveryActivities;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.engine.DeliveryFactory;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.firehose.api.Configurations;
import dev.millrace.firehose.api.Descriptions;
import dev.millrace.firehose.api.Encryption;
import dev.millrace.firehose.api.Lifecycle;
import dev.millrace.firehose.api.Tags;
import dev.millrace.firehose.ingest.PutRates;
import dev.millrace.firehose.ingest.Puts;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DeliveryStreams;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.FirehoseSettings;
import dev.millrace.firehose.running.DeliveryPlanner;
import dev.millrace.firehose.running.Jobs;
import dev.millrace.firehose.running.SecretsMigration;
import dev.millrace.firehose.sources.Sources;
import dev.millrace.streams.faults.Faults;
import dev.millrace.streams.limits.CallRates;
import dev.millrace.wire.Caller;
import dev.millrace.wire.rpc.Interceptor;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.DeleteDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.DescribeDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.ListDeliveryStreamsRequest;
import software.amazon.awssdk.services.firehose.model.ListTagsForDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.StartDeliveryStreamEncryptionRequest;
import software.amazon.awssdk.services.firehose.model.StopDeliveryStreamEncryptionRequest;
import software.amazon.awssdk.services.firehose.model.TagDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.UntagDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.UpdateDestinationRequest;

/** The Firehose API: it routes each operation to its handler, and provides the background jobs. */
public final class FirehoseService {
    private final EncryptingStore store;
    private final FirehoseSettings settings;
    private final Faults faults;
    private final Access access;
    private final DeliveryStreams streams;
    private final Sources sources;
    private final DeliveryPlanner planner;
    private final Jobs jobs;
    private final SecretsMigration migration;
    private final PutRates rates;
    private final CallRates callRates;
    private final Puts puts;

    public FirehoseService(
            EncryptingStore store,
            Access access,
            Faults faults,
            Checkpoints checkpoints,
            DeliveryActivities activities,
            JobOwnership ownership,
            DeliveryFactory deliveries,
            Sources sources,
            DeliveryPlanner planner,
            FirehoseSettings settings) {
        this.store = store;
        this.access = access;
        this.faults = faults;
        this.sources = sources;
        this.planner = planner;
        this.settings = settings;
        streams = new DeliveryStreams(store.state(), store.cluster());
        jobs = new Jobs(store, streams, sources, planner, checkpoints, ownership, deliveries);
        migration = new SecretsMigration(streams, planner.secrets(), store.state(), store.cluster());
        access.registerAttributes(
                Puts.SERVICE,
                arn -> ResourceAttributes.ofTags(
                        arn,
                        () -> streams.find(FirehoseArn.parse(arn.toString())).map(DeliveryStream::tags)));
        rates = new PutRates(store);
        puts = new Puts(streams, store, rates, faults, activities, settings, CONSTRAINTS);
        callRates = new CallRates(
                store.clock(),
                (operation, resource) -> Puts.OPERATIONS.contains(operation)
                        ? Optional.empty()
                        : Optional.of(new CallRates.Rate(CallRates.DEFAULT_PER_SECOND, "")),
                resource -> FirehoseErrors.callRateExceeded());
    }

    public DeliveryStreams streams() {
        return streams;
    }

    /** Encrypts secrets that are stored in clear text. If other nodes are not ready, {@link #housekeeping} tries again. */
    public void migrateSecrets() {
        migration.run();
    }

    public Jobs jobs() {
        return jobs;
    }

    public List<PeriodicWork.Job> housekeeping() {
        ThrottledLog failures = new ThrottledLog(Jobs.class);
        return Stream.<Runnable>of(() -> jobs.trimAll(failures), rates::sweep, callRates::sweep, migration)
                .map(task -> new PeriodicWork.Job(Duration.ofSeconds(30), task))
                .toList();
    }

    /** Returns the job that shares put rates among a cluster's nodes. It needs a thread that no slow job uses. */
    public PeriodicWork.Job sharing() {
        return new PeriodicWork.Job(Duration.ofMillis(100), rates::share);
    }

    /** The control plane runs on {@code controlThreads}, where it may block. */
    public Service operations(Dispatcher dispatcher, Executor controlThreads) {
        FirehoseFailures failures = new FirehoseFailures(streams);
        Interceptor faulty = faults.interceptorFor(failures);
        List<Interceptor> interceptors =
                settings.limits().controlPlaneRates() ? List.of(faulty, callRates) : List.of(faulty);
        Service api = new Service(
                new Service.Definition("Firehose_20150804", Puts.SERVICE, CONSTRAINTS, interceptors, failures),
                controlThreads);

        Lifecycle lifecycle = lifecycle(dispatcher, List.of());
        Encryption encryption = lifecycle.encryption();
        api.queryBy("CreateDeliveryStream", CreateDeliveryStreamRequest::builder, FirehoseArn::of, lifecycle::create)
                .needs(Operation.Needs.andToTag("firehose:TagDeliveryStream"));
        api.queryBy("UpdateDestination", UpdateDestinationRequest::builder, FirehoseArn::of, lifecycle::update);
        api.query("DeleteDeliveryStream", DeleteDeliveryStreamRequest::builder, FirehoseArn::of, lifecycle::delete);

        Descriptions descriptions = new Descriptions(streams, sources, encryption, planner.secrets());
        api.query(
                "DescribeDeliveryStream",
                DescribeDeliveryStreamRequest::builder,
                FirehoseArn::of,
                descriptions::describe);
        api.query("ListDeliveryStreams", ListDeliveryStreamsRequest::builder, FirehoseArn::all, descriptions::list);

        Tags tags = new Tags(streams);
        api.query("TagDeliveryStream", TagDeliveryStreamRequest::builder, FirehoseArn::of, tags::tag);
        api.query("UntagDeliveryStream", UntagDeliveryStreamRequest::builder, FirehoseArn::of, tags::untag);
        api.query("ListTagsForDeliveryStream", ListTagsForDeliveryStreamRequest::builder, FirehoseArn::of, tags::list);

        api.queryBy(
                "StartDeliveryStreamEncryption",
                StartDeliveryStreamEncryptionRequest::builder,
                FirehoseArn::of,
                encryption::start);
        api.query(
                "StopDeliveryStreamEncryption",
                StopDeliveryStreamEncryptionRequest::builder,
                FirehoseArn::of,
                encryption::stop);

        api.add(puts.putRecord());
        api.add(puts.putRecordBatch());
        return api;
    }

    /** Carries out UpdateDestination for the server itself. The members in {@code reset} first get their defaults. */
    public void updateDestination(
            Dispatcher dispatcher, Caller caller, UpdateDestinationRequest request, List<JsonPointer> reset) {
        try {
            lifecycle(dispatcher, reset).update(caller, FirehoseArn.of(caller, request), request);
        } catch (RuntimeException e) {
            throw new FirehoseFailures(streams).apply(e);
        }
    }

    private Lifecycle lifecycle(Dispatcher dispatcher, List<JsonPointer> reset) {
        Configurations configurations = new Configurations(planner, reset);
        Encryption encryption = new Encryption(streams, store.keys(), access, store.clock(), settings);
        return new Lifecycle(
                store, access, streams, sources, planner, configurations, encryption, dispatcher, settings);
    }
}
