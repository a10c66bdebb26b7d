package dev.millrace.streams.faults;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.Resource;
import dev.millrace.wire.http.Response;
import dev.millrace.wire.rpc.Call;
import dev.millrace.wire.rpc.Interceptor;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes calls go wrong on purpose, for users who test their error handling. The same rules and seed hit the same calls
 * of the same sequence. Rules live in this node's memory.
 */
public final class Faults {
    private volatile List<ActiveRule> rules = List.of();

    public enum Effect {
        THROTTLE,
        FAIL,
        /** Waits, in real time, before the call is carried out. */
        DELAY,
        /** Carries the call out, and then drops the connection. An entry is stored, and reported as failed. */
        LOSE_REPLY
    }

    /** A service that faults can be injected into, and the errors that it gives for them. */
    public interface FaultTarget {
        String service();

        @Nullable
        String streamOf(Resource resource);

        AwsException throttled(String operation, Resource resource);

        AwsException failed();
    }

    /**
     * A rule in force. Each rule has its own random generator, so the calls that match one rule do not shift another
     * rule's hits.
     */
    private static final class ActiveRule {
        private final FaultRule rule;
        private final SplittableRandom random;
        private long hits;

        ActiveRule(FaultRule rule, SplittableRandom random) {
            this.rule = rule;
            this.random = random;
        }

        synchronized boolean draw() {
            boolean hit = hits < rule.count() && random.nextDouble() < rule.share();
            if (hit) {
                hits++;
            }
            return hit;
        }

        synchronized long hits() {
            return hits;
        }
    }

    public void replace(List<FaultRule> replacements, long seed) {
        SplittableRandom seeds = new SplittableRandom(seed);
        rules = replacements.stream()
                .map(rule -> new ActiveRule(rule, seeds.split()))
                .toList();
    }

    /** Returns how often each rule has hit. */
    public List<Long> hits() {
        return rules.stream().map(ActiveRule::hits).toList();
    }

    public @Nullable Effect drawForEntry(String service, String operation, String stream) {
        FaultRule rule = draw(true, service, operation, stream);
        return rule == null ? null : rule.effect();
    }

    public Interceptor interceptorFor(FaultTarget target) {
        return (call, resource, proceed) -> intercept(target, call, resource, proceed);
    }

    private CompletionStage<Response> intercept(
            FaultTarget target, Call call, Resource resource, Supplier<CompletionStage<Response>> proceed) {
        FaultRule rule = draw(false, target.service(), call.operation(), target.streamOf(resource));
        if (rule == null) {
            return proceed.get();
        }
        return switch (rule.effect()) {
            case THROTTLE -> throw target.throttled(call.operation(), resource);
            case FAIL -> throw target.failed();
            case DELAY -> after(rule.delayMillis(), call).thenCompose(waited -> proceed.get());
            case LOSE_REPLY -> proceed.get().thenApply(Response::lose);
        };
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task cannot fail.
    private static CompletionStage<Void> after(long millis, Call call) {
        CompletableFuture<Void> waited = new CompletableFuture<>();
        call.eventLoop().schedule(() -> waited.complete(null), millis, TimeUnit.MILLISECONDS);
        return waited;
    }

    /** The first rule that hits wins. */
    private @Nullable FaultRule draw(boolean forEntry, String service, String operation, @Nullable String stream) {
        for (ActiveRule active : rules) {
            if (active.rule.perEntry() == forEntry
                    && active.rule.matches(service, operation, stream)
                    && active.draw()) {
                return active.rule;
            }
        }
        return null;
    }
}
