package dev.millrace.triggers.model;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.delivery.checkpoint.Checkpoints;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The event source mappings of every account and region, in {@link State}. */
public final class Triggers {
    private final State state;
    private final Checkpoints checkpoints;
    private final Values<Trigger> byId;

    // This index keeps each pair of a source and a function to one mapping.
    private final Values<TriggerArn> byPair;

    public Triggers(State state, Checkpoints checkpoints) {
        this.state = state;
        this.checkpoints = checkpoints;
        byId = new Values<>(state, "triggers/", new ValueFormat<>(Trigger.class, 1));
        byPair = new Values<>(state, "trigger-pairs/", new ValueFormat<>(TriggerArn.class, 1));
    }

    /** Answers from this node's view, without blocking. */
    public Optional<Trigger> find(TriggerArn arn) {
        return byId.get(arn.key());
    }

    /** Answers from this node's view, without blocking. */
    public Optional<Map<String, String>> findTags(Arn arn) {
        return arn.resource().endsWith("*")
                ? Optional.empty()
                : find(TriggerArn.parse(arn.toString())).map(Trigger::tags);
    }

    /** Returns a number that changes whenever the mapping does. */
    public long versionOf(TriggerArn arn) {
        return byId.versionOf(arn.key());
    }

    /** Returns the latest description. It may block. */
    public Trigger require(TriggerArn arn) {
        state.catchUp();
        return find(arn).orElseThrow(LambdaErrors::notFound);
    }

    /** Returns every mapping in this node's view, without blocking. */
    public List<TriggerArn> all() {
        return byId.keys("").stream()
                .map(key -> key.split("/", 3))
                .map(parts -> new TriggerArn(new Scope(parts[0], parts[1]), UUID.fromString(parts[2])))
                .toList();
    }

    /** Returns a scope's mappings in the order of their ids, as text. It may block. */
    public Stream<Trigger> list(Scope scope) {
        state.catchUp();
        return byId.all(scope.key());
    }

    /** Stores a new mapping. {@code start} adds its checkpoint. */
    public void create(Trigger trigger, Consumer<Transaction> start) {
        state.update(transaction -> {
            claimPair(trigger, transaction);
            byId.put(trigger.arn().key(), trigger, transaction);
            start.accept(transaction);
        });
    }

    /** Changes a mapping, and returns the result. After a concurrent write, {@code change} runs again. */
    public Trigger update(TriggerArn arn, BiFunction<Trigger, Transaction, Trigger> change) {
        return state.transact(transaction -> {
            Trigger current = byId.read(arn.key(), transaction).orElseThrow(LambdaErrors::notFound);
            Trigger changed = change.apply(current, transaction);
            if (!pairOf(changed).equals(pairOf(current))) {
                claimPair(changed, transaction);
                byPair.delete(pairOf(current), transaction);
            }
            if (!changed.equals(current)) {
                byId.put(arn.key(), changed, transaction);
            }
            return changed;
        });
    }

    public void remove(TriggerArn arn, Transaction transaction) {
        byId.read(arn.key(), transaction).ifPresent(trigger -> {
            byId.delete(arn.key(), transaction);
            byPair.delete(pairOf(trigger), transaction);
            checkpoints.delete(trigger.input().source().key(), arn.id(), transaction);
        });
    }

    private void claimPair(Trigger trigger, Transaction transaction) {
        byPair.read(pairOf(trigger), transaction).ifPresent(existing -> {
            throw LambdaErrors.duplicate(
                    trigger.input().name(), trigger.settings().functionArn(), existing.id());
        });
        byPair.put(pairOf(trigger), trigger.arn(), transaction);
    }

    private static String pairOf(Trigger trigger) {
        return trigger.arn().scope().key() + trigger.input().name() + " "
                + trigger.settings().function();
    }
}
