package dev.millrace.wire.rpc;

import static java.util.Objects.requireNonNull;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import dev.millrace.wire.auth.ErrorDialect;
import dev.millrace.wire.auth.Refusal;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import dev.millrace.wire.model.ShapeWriter;
import dev.millrace.wire.model.Shapes;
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
    private final Map<String, BiFunction<Caller, SdkPojo, SdkPojo>> direct = new HashMap<>();
    private final Map<String, Function<SdkPojo, ?>> checks = new HashMap<>();
    private final Set<String> refused = new HashSet<>();
    private Function<String, AwsException> others;
    private String signingName;

    /**
     * What is particular to a service, besides its operations.
     *
     * @param targetPrefix what precedes the operation's name in the X-Amz-Target header
     * @param iamPrefix what precedes it in an IAM action
     * @param interceptors see each call that is allowed, in this order
     * @param errors turns any failure into an error of this service
     */
    public record Definition(
            String targetPrefix,
            String iamPrefix,
            Constraints constraints,
            List<Interceptor> interceptors,
            Function<Throwable, AwsException> errors,
            List<Encoding> encodings) {

        /** Defines a service that takes JSON 1.1 and its CBOR. */
        public Definition(
                String targetPrefix,
                String iamPrefix,
                Constraints constraints,
                List<Interceptor> interceptors,
                Function<Throwable, AwsException> errors) {
            this(targetPrefix, iamPrefix, constraints, interceptors, errors, List.of(Encoding.JSON, Encoding.CBOR));
        }
    }

    /** A handler that gets the caller, so that it can check further permissions once it has read what is stored. */
    public interface CallersHandler<R, Q> {
        SdkPojo handle(Caller caller, R resource, Q request);
    }

    /** An operation that has just been routed. */
    public final class Routed<Q, R extends Resource> {
        private final Operation<Q, R> operation;

        private Routed(Operation<Q, R> operation) {
            this.operation = operation;
        }

        /** Declares the permissions that the operation needs, in place of its own action on its resource. */
        public void needs(Operation.Needs<Q, R> needs) {
            operations.put(operation.name(), operation.with(needs));
        }
    }

    /** Control-plane handlers run on {@code workers}, where they may block. */
    public Service(Definition definition, Executor workers) {
        this.definition = definition;
        this.workers = workers;
        this.signingName = definition.iamPrefix();
        this.others = name -> noSuchOperation(definition.targetPrefix() + "." + name);
    }

    /** Routes a control-plane operation that has output. */
    public <Q, B extends SdkPojo & SdkBuilder<?, Q>, R extends Resource> Routed<Q, R> query(
            String name,
            Supplier<B> request,
            BiFunction<Caller, ? super Q, R> locator,
            BiFunction<R, Q, SdkPojo> handler) {
        return this.<Q, B, R>queryBy(
                name, request, locator, (caller, resource, input) -> handler.apply(resource, input));
    }

    /** As {@link #query}, for a handler that must know its caller. */
    public <Q, B extends SdkPojo & SdkBuilder<?, Q>, R extends Resource> Routed<Q, R> queryBy(
            String name, Supplier<B> request, BiFunction<Caller, ? super Q, R> locator, CallersHandler<R, Q> handler) {
        this.<Q, B>addDirect(
                name, request, (caller, input) -> handler.handle(caller, locator.apply(caller, input), input));
        return add(new Operation<Q, R>(
                name,
                ShapeReader.decoder(request, definition.constraints()),
                locator::apply,
                (call, resource, input) -> CompletableFuture.supplyAsync(
                        () -> call.reply(ShapeWriter.members(handler.handle(call.caller(), resource, input))),
                        workers)));
    }

    /** Routes a control-plane operation that has none. */
    public <Q, B extends SdkPojo & SdkBuilder<?, Q>, R extends Resource> Routed<Q, R> command(
            String name, Supplier<B> request, BiFunction<Caller, ? super Q, R> locator, BiConsumer<R, Q> handler) {
        this.<Q, B>addDirect(name, request, (caller, input) -> {
            handler.accept(locator.apply(caller, input), input);
            return request.get();
        });
        return add(new Operation<Q, R>(
                name,
                ShapeReader.decoder(request, definition.constraints()),
                locator::apply,
                (call, resource, input) -> CompletableFuture.runAsync(() -> handler.accept(resource, input), workers)
                        .thenApply(done -> call.emptyReply())));
    }

    private <Q, B extends SdkPojo & SdkBuilder<?, Q>> void addDirect(
            String name, Supplier<B> request, BiFunction<Caller, Q, SdkPojo> handler) {
        Function<SdkPojo, Q> check = given -> Shapes.fromJson(Shapes.toJson(given), request, definition.constraints());
        checks.put(name, check);
        direct.put(name, (caller, given) -> handler.apply(caller, check.apply(given)));
    }

    /** Routes an operation that decodes, schedules and encodes for itself, as those of the data path do. */
    public <Q, R extends Resource> Routed<Q, R> add(Operation<Q, R> operation) {
        if (operations.putIfAbsent(operation.name(), operation) != null) {
            throw new IllegalArgumentException(operation.name() + " is routed twice");
        }
        return new Routed<>(operation);
    }

    /**
     * Runs a {@link #query} or a {@link #command} for the server itself, on this thread. A command's reply is empty.
     * The request's constraints are checked, but no guard or interceptor sees the call.
     *
     * @throws AwsException as a client would get it
     */
    public SdkPojo call(Caller caller, String name, SdkPojo request) {
        try {
            return requireNonNull(direct.get(name), name).apply(caller, request);
        } catch (Refusal e) {
            throw ErrorDialect.JSON.word(e);
        } catch (RuntimeException e) {
            throw definition.errors().apply(e);
        }
    }

    /** Checks a request's constraints as {@link #call} does, and carries nothing out. */
    public void check(String name, SdkPojo request) {
        try {
            Object unused = requireNonNull(checks.get(name), name).apply(request);
        } catch (RuntimeException e) {
            throw definition.errors().apply(e);
        }
    }

    /** Names the service in signatures, where that differs from the prefix of its actions. */
    public void signAs(String name) {
        signingName = name;
    }

    String signingName() {
        return signingName;
    }

    /** Names an operation of the API that is not served, so that its callers are told so. */
    public void refuse(String name) {
        refused.add(name);
    }

    /**
     * Sets the error for every operation that is not routed. This is for a service of which only a small part is
     * served.
     */
    public void refuseOthers(Function<String, AwsException> refusal) {
        others = refusal;
    }

    AwsException refusalOf(String name) {
        return refused.contains(name)
                ? AwsException.client("UnsupportedOperationException", name + " is not supported by Millrace.")
                : others.apply(name);
    }

    static AwsException noSuchOperation(String target) {
        return AwsException.client("UnknownOperationException", "This server has no operation " + target + ".");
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
