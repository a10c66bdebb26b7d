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
import dev.millrace.triggers.api.Mappings;
import dev.millrace.triggers.api.SettingsParser;
import dev.millrace.triggers.api.StartingPositions;
import dev.millrace.triggers.model.Trigger;
import dev.millrace.triggers.model.TriggerArn;
import dev.millrace.triggers.model.Triggers;
import dev.millrace.triggers.running.TriggerJob;
import dev.millrace.triggers.running.TriggerLoops;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.RestJsonProtocol;
import dev.millrace.wire.rpc.RestJsonProtocol.Binding;
import dev.millrace.wire.rpc.Service;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Lambda's event source mappings: their jobs, and the route to each operation. */
public record TriggerService(
        Triggers triggers,
        Store store,
        Access access,
        Catalog catalog,
        Checkpoints checkpoints,
        JobOwnership ownership,
        TriggerLoops loops)
        implements Scheduler.JobProvider {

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

    /**
     * Makes the API, and tells {@link Access} where a mapping's tags are. The operations run on {@code controlThreads},
     * where they may block.
     */
    public RestJsonProtocol.Api api(
            Dispatcher dispatcher, Limits limits, TransitionTime transitionTime, Executor controlThreads) {
        access.registerAttributes("lambda", arn -> ResourceAttributes.ofTags(arn, () -> triggers.findTags(arn)));
        Constraints constraints = Constraints.load(TriggerService.class, "constraints.tsv");
        CallFailures failures = new CallFailures(TriggerService.class, "An internal error occurred.");
        Service api = new Service(
                new Service.Definition("Lambda", "lambda", constraints, List.of(), e -> toAwsError(e, failures)),
                controlThreads);
        SettingsParser parser = new SettingsParser(loops.functions(), loops.destinations(), limits);
        StartingPositions starts = new StartingPositions(store, catalog, checkpoints);
        new Mappings(triggers, parser, starts, loops.roles(), dispatcher, store.clock(), transitionTime).route(api);

        return new RestJsonProtocol.Api(
                api,
                BINDINGS,
                Set.of("MaxItems"),
                Set.of("tagKeys"),
                "Of Lambda's API, Millrace serves only event source mappings and their tags. It runs no functions: give their addresses in its configuration file.");
    }

    private static AwsException toAwsError(Throwable failure, CallFailures failures) {
        if (failure instanceof AwsException error) {
            return error;
        }
        if (failure instanceof RejectedExecutionException) {
            return new AwsException(429, "TooManyRequestsException", "The server has too much work queued.");
        }
        return new AwsException(500, "ServiceException", failures.report(failure));
    }
}
