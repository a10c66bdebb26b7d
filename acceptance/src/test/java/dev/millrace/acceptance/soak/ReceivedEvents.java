package dev.millrace.acceptance.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;

/** The events that reached one consumer, to be held against its promise. */
final class ReceivedEvents {
    private final String consumer;
    private final Promise promise;
    private final BitSet seen = new BitSet();
    private final BitSet repeated = new BitSet();
    private final BitSet overtaken = new BitSet();
    private final int[] highestOfKey = new int[Event.KEYS];
    private final List<String> garbled = new ArrayList<>();

    enum Promise {
        AT_LEAST_ONCE_IN_ORDER,
        ONCE_IN_ORDER,
        ONCE
    }

    ReceivedEvents(String consumer, Promise promise) {
        this.consumer = consumer;
        this.promise = promise;
    }

    synchronized void add(Event event) {
        if (seen.get(event.id())) {
            repeated.set(event.id());
        } else if (event.id() < highestOfKey[event.key()]) {
            overtaken.set(event.id());
        }
        seen.set(event.id());
        highestOfKey[event.key()] = Math.max(highestOfKey[event.key()], event.id());
    }

    /** Keeps what is no event for the verdict, since a failure on a consumer's thread would only be retried. */
    synchronized Optional<Event> add(String json) {
        try {
            Event event = Event.parse(json);
            add(event);
            return Optional.of(event);
        } catch (RuntimeException | AssertionError e) {
            garbled.add(json);
            return Optional.empty();
        }
    }

    synchronized void forgetOrder() {
        Arrays.fill(highestOfKey, 0);
    }

    synchronized BitSet seen() {
        return (BitSet) seen.clone();
    }

    synchronized void assertHasAll(BitSet events) {
        assertThat(first(events, id -> !seen.get(id)))
                .as("events that have not reached %s", consumer)
                .isEmpty();
    }

    /** {@code stored} is what another consumer saw: an event in doubt reaches all of them or none. */
    synchronized List<String> violations(Acknowledgements acknowledgements, BitSet stored) {
        BitSet acknowledged = acknowledgements.acknowledged();
        BitSet inDoubt = acknowledgements.inDoubt();
        return Map.<String, List<?>>of(
                        "lacks acknowledged events", first(acknowledged, id -> !seen.get(id)),
                        "has events that were refused", first(seen, id -> !acknowledged.get(id) && !inDoubt.get(id)),
                        "disagrees about events in doubt", first(inDoubt, id -> seen.get(id) != stored.get(id)),
                        "has events twice", first(repeated, id -> promise != Promise.AT_LEAST_ONCE_IN_ORDER),
                        // A put in doubt may land after its producer has gone on.
                        "has events out of order",
                                first(overtaken, id -> promise != Promise.ONCE && acknowledged.get(id)),
                        "has garbled events", garbled.stream().limit(5).toList())
                .entrySet()
                .stream()
                .filter(rule -> !rule.getValue().isEmpty())
                .map(rule -> consumer + " " + rule.getKey() + ", such as " + rule.getValue())
                .toList();
    }

    private static List<Integer> first(BitSet ids, IntPredicate test) {
        return ids.stream().filter(test).limit(5).boxed().toList();
    }

    @Override
    public synchronized String toString() {
        return "%s: %,d events, %,d of them more than once"
                .formatted(consumer, seen.cardinality(), repeated.cardinality());
    }
}
