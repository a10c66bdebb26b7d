package dev.millrace.server.routes;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.store.Cluster;
import dev.millrace.streams.faults.FaultRule;
import dev.millrace.streams.faults.Faults;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.model.ShapeWriter;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.stream.LongStream;

/** Sets the fault rules of every node, and reports how often each has hit on all of them together. */
public final class FaultsHandler {
    private static final int MAX_RULES = 100;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final Faults faults;
    private final Map<String, Set<String>> operations;

    private final Cluster.Query<Plan, long[]> setElsewhere;
    private final Cluster.Query<Boolean, long[]> hitsElsewhere;

    /** A message between nodes. */
    private record Plan(List<FaultRule> rules, long seed) {}

    /**
     * {@code operations} has the names of each service's operations. A node that is not {@code enabled} also ignores
     * the rules that other nodes send.
     */
    public FaultsHandler(Faults faults, Map<String, Set<String>> operations, Cluster cluster, boolean enabled) {
        this.faults = faults;
        this.operations = operations;
        hitsElsewhere =
                cluster.registerQuery("fault-hits", Boolean.class, long[].class, asked -> completedFuture(hitsHere()));
        setElsewhere = cluster.registerQuery("fault-rules", Plan.class, long[].class, plan -> {
            if (enabled) {
                faults.replace(plan.rules(), plan.seed());
            }
            return completedFuture(hitsHere());
        });
    }

    /** Replaces all the rules. */
    public CompletionStage<Members> set(Request request) {
        return replaceWith(request.body()).thenApply(FaultsHandler::replyOf);
    }

    /** As {@link #set}, with the body of that request. */
    public CompletionStage<List<Long>> replaceWith(ByteBuf json) {
        Plan plan = Encoding.JSON.decode(json, this::readPlan);
        faults.replace(plan.rules(), plan.seed());
        return setElsewhere.askOthers(plan, TIMEOUT).thenApply(this::totals);
    }

    public CompletionStage<Members> report(Request request) {
        return hits().thenApply(FaultsHandler::replyOf);
    }

    public CompletionStage<List<Long>> hits() {
        return hitsElsewhere.askOthers(true, TIMEOUT).thenApply(this::totals);
    }

    private long[] hitsHere() {
        return faults.hits().stream().mapToLong(Long::longValue).toArray();
    }

    private List<Long> totals(List<long[]> elsewhere) {
        long[] hits = hitsHere();
        // A node that has started since the rules were set has none.
        elsewhere.stream()
                .filter(theirs -> theirs.length == hits.length)
                .forEach(theirs -> Arrays.setAll(hits, rule -> hits[rule] + theirs[rule]));
        return LongStream.of(hits).boxed().toList();
    }

    private static Members replyOf(List<Long> hits) {
        return out -> ShapeWriter.write(out.name("hits"), hits);
    }

    private Plan readPlan(Input in) throws IOException {
        List<FaultRule> rules = null;
        long seed = 0;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            switch (member) {
                case "seed" -> seed = in.readLong();
                case "rules" -> rules = readRules(in);
                default -> throw unknown(member, "seed and rules");
            }
        }
        if (rules == null) {
            throw AwsException.validation("rules is required. An empty list ends all faults.");
        }
        return new Plan(rules, seed);
    }

    private List<FaultRule> readRules(Input in) throws IOException {
        List<FaultRule> rules = new ArrayList<>();
        in.beginList();
        while (in.nextElement()) {
            if (rules.size() == MAX_RULES) {
                throw AwsException.validation("There can be at most " + MAX_RULES + " rules.");
            }
            rules.add(readRule(in));
        }
        return rules;
    }

    private FaultRule readRule(Input in) throws IOException {
        String service = null;
        String operation = null;
        String stream = null;
        String effect = "";
        double share = 1;
        boolean perEntry = false;
        long delayMillis = 0;
        long count = Long.MAX_VALUE;
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            switch (member) {
                case "service" -> service = in.readString();
                case "operation" -> operation = in.readString();
                case "stream" -> stream = in.readString();
                case "effect" -> effect = in.readString();
                case "share" -> share = in.readDouble();
                case "perEntry" -> perEntry = in.readBoolean();
                case "delayMillis" -> delayMillis = in.readLong();
                case "count" -> count = in.readLong();
                default ->
                    throw unknown(member, "service, operation, stream, effect, share, perEntry, delayMillis and count");
            }
        }
        Set<String> known = operations.get(requireNonNullElse(service, FaultRule.KINESIS));
        if (known == null) {
            throw AwsException.validation("A rule's service is kinesis or firehose, not '" + service + "'.");
        }
        if (operation != null && !known.contains(operation)) {
            throw AwsException.validation("There is no operation '" + operation + "'.");
        }
        return new FaultRule(service, operation, stream, effectNamed(effect), share, perEntry, delayMillis, count);
    }

    private static Faults.Effect effectNamed(String name) {
        return switch (name) {
            case "throttle" -> Faults.Effect.THROTTLE;
            case "fail" -> Faults.Effect.FAIL;
            case "delay" -> Faults.Effect.DELAY;
            case "loseReply" -> Faults.Effect.LOSE_REPLY;
            default ->
                throw AwsException.validation(
                        "A rule's effect is throttle, fail, delay or loseReply, not '" + name + "'.");
        };
    }

    private static AwsException unknown(String member, String known) {
        return AwsException.validation("Unknown member '" + member + "'. The members are " + known + ".");
    }
}
