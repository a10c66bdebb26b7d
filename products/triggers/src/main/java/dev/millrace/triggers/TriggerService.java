package dev.millrace.triggers;

import static io.netty.handler.codec.http.HttpMethod.DELETE;
import static io.netty.handler.codec.http.HttpMethod.GET;
import static io.netty.handler.codec.http.HttpMethod.POST;
import static io.netty.handler.codec.http.HttpMethod.PUT;

import dev.millrace.access.Access;
import dev.millrace.access.ResourceAttributes;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.delivery.scheduling.Dispatcher;
import dev.millrace.delivery.scheduling.Job;
import dev.millrace.delivery.scheduling.JobName;
import dev.millrace.delivery.scheduling.JobOwnership;
import dev.millrace.delivery.scheduling.Scheduler;
import dev.millrace.store.CallFailures;
import dev.millrace.store.Store;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.TransitionTime;
import dev.millrace.streams.limits.Limits;
import dev.millrace.triggers.api.Descriptions;
import dev.millrace.triggers.api.Mappings;
import dev.millrace.triggers.api.SettingsParser;
import dev.millrace.triggers.api.StartingPositions;
import dev.millrace.triggers.api.Tags;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.triggers.model.TriggerArn;
import dev.millrace.triggers.model.Triggers;
import dev.millrace.triggers.running.TriggerJob;
import dev.millrace.triggers.running.TriggerLoops;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.RestJsonProtocol;
import dev.millrace.wire.rpc.RestJsonProtocol.Binding;
import dev.millrace.wire.rpc.Service;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.DeleteEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.GetEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsRequest;
import software.amazon.awssdk.services.lambda.model.ListTagsRequest;
import software.amazon.awssdk.services.lambda.model.TagResourceRequest;
import software.amazon.awssdk.services.lambda.model.UntagResourceRequest;
import software.amazon.awssdk.services.lambda.model.UpdateEventSourceMappingRequest;

/** Lambda's event source mappings: their jobs, and the route to each operation. */
public final class TriggerService implements Scheduler.JobProvider {

    private static final String MAPPINGS = "/2015-03-31/event-source-mappings";
    private static final String TAGS = "/2017-03-31/tags";
    private static final List<Binding> BINDINGS = List.of(
            new Binding(POST, MAPPINGS, null, "CreateEventSourceMapping", 202),
            new Binding(GET, MAPPINGS, null, "ListEventSourceMappings", 200),
            new Binding(GET, MAPPINGS, "UUID", "GetEventSourceMapping", 200),
            new Binding(PUT, MAPPINGS, "UUID", "UpdateEventSourceMapping", 202),
            new Binding(DELETE, MAPPINGS, "UUID", "DeleteEventSourceMapping", 202),
            new Binding(GET, TAGS, "Resource", "ListTags", 200),
            new Binding(POST, TAGS, "Resource", "TagResource", 204),
            new Binding(DELETE, TAGS, "Resource", "UntagResource", 204));

    private final Triggers triggers;
    private final Store store;
    private final Catalog catalog;
    private final Checkpoints checkpoints;
    private final JobOwnership ownership;
    private final TriggerLoops loops;
    private final CallFailures failures = new CallFailures(TriggerService.class, "An internal error occurred.");

    public TriggerService(
            Triggers triggers,
            Store store,
            Access access,
            Catalog catalog,
            Checkpoints checkpoints,
            JobOwnership ownership,
            TriggerLoops loops) {
        this.triggers = triggers;
        this.store = store;
        this.catalog = catalog;
        this.checkpoints = checkpoints;
        this.ownership = ownership;
        this.loops = loops;
        access.registerAttributes("lambda", arn -> ResourceAttributes.ofTags(arn, () -> triggers.findTags(arn)));
    }

    @Override
    public Collection<String> names() {
        return triggers.all().stream().map(TriggerArn::toString).toList();
    }

    @Override
    public Job jobOf(String name) {
        return new TriggerJob(TriggerArn.parse(name), triggers, store, catalog, checkpoints, ownership, loops);
    }

    @Override
    public JobName nameOf(String job) {
        return triggers.find(TriggerArn.parse(job)).map(Trigger::jobName).orElse(JobName.of(job));
    }

    /** The operations run on {@code controlThreads}, where they may block. */
    public RestJsonProtocol.Api api(
            Dispatcher dispatcher, Limits limits, TransitionTime transitionTime, Executor controlThreads) {
        Constraints constraints = Constraints.load(TriggerService.class, "constraints.tsv");
        Service api = new Service(
                new Service.Definition("Lambda", "lambda", constraints, List.of(), this::toAwsError), controlThreads);
        Mappings mappings = new Mappings(
                triggers,
                new SettingsParser(loops.functions(), loops.destinations(), limits),
                new StartingPositions(store, catalog, checkpoints),
                loops.roles(),
                dispatcher,
                store.clock(),
                transitionTime);

        api.queryBy(
                        "CreateEventSourceMapping",
                        CreateEventSourceMappingRequest::builder,
                        TriggerArn::all,
                        mappings::create)
                .needs(Operation.Needs.andToTag("lambda:TagResource"));
        api.queryBy(
                "UpdateEventSourceMapping", UpdateEventSourceMappingRequest::builder, TriggerArn::of, mappings::update);
        api.query(
                "DeleteEventSourceMapping", DeleteEventSourceMappingRequest::builder, TriggerArn::of, mappings::delete);

        Descriptions descriptions = new Descriptions(triggers);
        api.query("GetEventSourceMapping", GetEventSourceMappingRequest::builder, TriggerArn::of, descriptions::get);
        api.query(
                "ListEventSourceMappings",
                ListEventSourceMappingsRequest::builder,
                TriggerArn::all,
                descriptions::list);

        Tags tags = new Tags(triggers);
        api.query("ListTags", ListTagsRequest::builder, TriggerArn::tagged, tags::list);
        api.query("TagResource", TagResourceRequest::builder, TriggerArn::tagged, tags::tag);
        api.query("UntagResource", UntagResourceRequest::builder, TriggerArn::tagged, tags::untag);

        return new RestJsonProtocol.Api(
                api,
                BINDINGS,
                Set.of("MaxItems"),
                Set.of("tagKeys"),
                "Of Lambda's API, Millrace serves only event source mappings and their tags. It runs no functions: give their addresses in its configuration file.");
    }

    private AwsException toAwsError(Throwable failure) {
        if (failure instanceof AwsException error) {
            return error;
        }
        if (failure instanceof RejectedExecutionException) {
            return new AwsException(429, "TooManyRequestsException", "The server has too much work queued.");
        }
        return new AwsException(500, "ServiceException", failures.report(failure));
    }
}
