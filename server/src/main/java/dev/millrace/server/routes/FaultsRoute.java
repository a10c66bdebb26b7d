package dev.millrace.server.routes;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.millrace.streams.faults.FaultRule;
import dev.millrace.streams.faults.Faults;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.model.ShapeWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionStage;

/** Sets the fault rules, and reports how often each has hit. */
public final class FaultsRoute {
    private static final int MAX_RULES = 100;

    private final Faults faults;
    private final Set<String> operations;

    private record Plan(List<FaultRule> rules, long seed) {}

    public FaultsRoute(Faults faults, Set<String> operations) {
        this.faults = faults;
        this.operations = operations;
    }

    /** Replaces all the rules. */
    public CompletionStage<Members> set(Request request) {
        Plan plan = Encoding.JSON.decode(request.body(), this::readPlan);
        faults.replace(plan.rules(), plan.seed());
        return report(request);
    }

    public CompletionStage<Members> report(Request request) {
        List<Long> hits = faults.hits();
        return completedFuture(out -> ShapeWriter.write(out.name("hits"), hits));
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
                case "operation" -> operation = in.readString();
                case "stream" -> stream = in.readString();
                case "effect" -> effect = in.readString();
                case "share" -> share = in.readDouble();
                case "perEntry" -> perEntry = in.readBoolean();
                case "delayMillis" -> delayMillis = in.readLong();
                case "count" -> count = in.readLong();
                default -> throw unknown(member, "operation, stream, effect, share, perEntry, delayMillis and count");
            }
        }
        if (operation != null && !operations.contains(operation)) {
            throw AwsException.validation("There is no operation '" + operation + "'.");
        }
        return new FaultRule(operation, stream, effectNamed(effect), share, perEntry, delayMillis, count);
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
