package dev.millrace.wire.rpc;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import dev.millrace.wire.model.ShapeWriter;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** The operations of one AWS service, by name. */
public final class Service {
    private final Definition definition;
    private final Executor workers;
    private final Map<String, Operation<?, ?>> operations = new HashMap<>();
    private final Set<String> refused = new HashSet<>();

    /**
     * What is particular to a service, besides its operations.
     *
     * @param targetPrefix what precedes the operation's name in the X-Amz-Target header
     * @param iamPrefix what precedes it in an IAM action
     * @param interceptors see each call, in this order, after those of the whole server
     * @param errors words any failure as an error of this service
     */
    public record Definition(
            String targetPrefix,
            String iamPrefix,
            Constraints constraints,
            List<Interceptor> interceptors,
            Function<Throwable, AwsException> errors) {}

    /** Control-plane handlers run on {@code workers}, where they may block. */
    public Service(Definition definition, Executor workers) {
        this.definition = definition;
        this.workers = workers;
    }

    /** Routes a control-plane operation that has output. */
    public <Q, B extends SdkPojo & SdkBuilder<?, Q>, R extends Resource> void query(
            String name,
            Supplier<B> request,
            BiFunction<Caller, ? super Q, R> locator,
            BiFunction<R, Q, SdkPojo> handler) {
        add(new Operation<Q, R>(
                name,
                ShapeReader.decoder(request, definition.constraints()),
                locator::apply,
                (call, resource, input) -> CompletableFuture.supplyAsync(
                        () -> call.reply(ShapeWriter.members(handler.apply(resource, input))), workers)));
    }

    /** Routes a control-plane operation that has none. */
    public <Q, B extends SdkPojo & SdkBuilder<?, Q>, R extends Resource> void command(
            String name, Supplier<B> request, BiFunction<Caller, ? super Q, R> locator, BiConsumer<R, Q> handler) {
        add(new Operation<Q, R>(
                name,
                ShapeReader.decoder(request, definition.constraints()),
                locator::apply,
                (call, resource, input) -> CompletableFuture.runAsync(() -> handler.accept(resource, input), workers)
                        .thenApply(done -> call.emptyReply())));
    }

    /** Routes an operation that decodes, schedules and encodes for itself, as those of the data path do. */
    public void add(Operation<?, ?> operation) {
        if (operations.putIfAbsent(operation.name(), operation) != null) {
            throw new IllegalArgumentException(operation.name() + " is routed twice");
        }
    }

    /** Names an operation of the API that is not served, so that its callers are told so. */
    public void refuse(String name) {
        refused.add(name);
    }

    Set<String> refused() {
        return refused;
    }

    public Set<String> operationNames() {
        return Set.copyOf(operations.keySet());
    }

    Definition definition() {
        return definition;
    }

    Collection<Operation<?, ?>> operations() {
        return operations.values();
    }
}
