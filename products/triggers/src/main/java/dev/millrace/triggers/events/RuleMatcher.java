package dev.millrace.triggers.events;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import software.amazon.event.ruler.GenericMachine;
import software.amazon.event.ruler.MatchType;
import software.amazon.event.ruler.Patterns;

/**
 * Matches an event against rules in one pass, in linear time and without keeping its values. Event Ruler is given one
 * value at a time, because with a whole event it would keep every value and try their combinations.
 *
 * <p>A rule is a tree with a node for each step of its fields' paths. Reading a value gives the set of nodes that it
 * satisfies. An array passes on only the nodes of its own path, so the fields below one must match in the same element.
 */
final class RuleMatcher {
    private static final String VALUE = "value";

    private final Map<String, Path> paths = new HashMap<>();
    // Equal parts of rules are one node, so that the many rules of a pattern with $or cost little more than one.
    private final Map<List<Object>, Node> nodes = new HashMap<>();
    private final Set<Node> rules = new HashSet<>();

    // The nodes that ask for a field to be absent. For these, the bit says that the field was seen.
    private final BitSet absences = new BitSet();
    private int bitCount;

    /** A path that some rule names. */
    private static final class Path {
        // The machine has one rule for each leaf at this path. The rule's name is the leaf's bit.
        final GenericMachine<Integer> machine =
                GenericMachine.<Integer>builder().build();
        final List<Node> branches = new ArrayList<>();
        final BitSet bits = new BitSet();

        /** The value is spelled as in JSON, but a string's characters are not escaped. */
        void match(String value, BitSet found) {
            machine.rulesForEvent(List.of(VALUE, value)).forEach(found::set);
        }
    }

    /** A node holds if its bit is set, or if it has children and all of them hold. An absence holds if its bit is clear. */
    private static final class Node {
        final int bit;
        final List<Node> children;
        final boolean isAbsence;

        Node(int bit, List<Node> children, boolean isAbsence) {
            this.bit = bit;
            this.children = children;
            this.isAbsence = isAbsence;
        }

        boolean holdsIn(BitSet found) {
            return isAbsence ? !found.get(bit) : found.get(bit) || allHoldIn(found);
        }

        boolean allHoldIn(BitSet found) {
            for (Node child : children) {
                if (!child.holdsIn(found)) {
                    return false;
                }
            }
            return !children.isEmpty();
        }

        boolean hasValueIn(BitSet found) {
            return !isAbsence && (found.get(bit) || children.stream().anyMatch(child -> child.hasValueIn(found)));
        }
    }

    /** The nodes that the members of one event have satisfied so far. */
    final class Event {
        private final BitSet found = new BitSet();

        Event with(String member, String text) {
            Path path = paths.get("." + member);
            if (path != null) {
                path.match(quoted(text), found);
            }
            return this;
        }

        /** The parser stands on the first token of the member's value, and is left on its last. */
        void read(String member, JsonParser parser) throws IOException {
            readValue(parser, "." + member, found);
        }

        boolean matches() {
            return rules.stream().anyMatch(rule -> rule.holdsIn(found));
        }
    }

    void add(Map<String, List<Patterns>> rule) {
        rules.add(branch("", rule));
    }

    Event newEvent() {
        return new Event();
    }

    /** Returns the node for the fields at and below a path. The root path is empty, and any other starts with a dot. */
    private Node branch(String path, Map<String, List<Patterns>> fields) {
        List<Node> children = new ArrayList<>();
        Map<String, Map<String, List<Patterns>>> below = new HashMap<>();
        fields.forEach((field, patterns) -> {
            String full = "." + field;
            if (full.equals(path)) {
                children.add(leaf(path, patterns));
            } else {
                int end = full.indexOf('.', path.length() + 1);
                below.computeIfAbsent(end < 0 ? full : full.substring(0, end), inner -> new HashMap<>())
                        .put(field, patterns);
            }
        });
        below.forEach((inner, itsFields) -> children.add(branch(inner, itsFields)));
        return nodes.computeIfAbsent(List.of(path, Set.copyOf(children)), key -> {
            Node node = nodeAt(path, children, false);
            pathOf(path).branches.add(node);
            return node;
        });
    }

    private Node leaf(String path, List<Patterns> patterns) {
        return nodes.computeIfAbsent(List.of(path, patterns), key -> {
            List<Patterns> ofValues = new ArrayList<>(patterns);
            boolean mayBeAbsent = ofValues.removeIf(pattern -> pattern.type() == MatchType.ABSENT);
            Node node = nodeAt(path, mayBeAbsent ? List.of(absenceAt(path)) : List.of(), false);
            if (!ofValues.isEmpty()) {
                pathOf(path).machine.addPatternRule(node.bit, Map.of(VALUE, ofValues));
            }
            return node;
        });
    }

    private Node absenceAt(String path) {
        Node node = nodeAt(path, List.of(), true);
        absences.set(node.bit);
        pathOf(path).machine.addPatternRule(node.bit, Map.of(VALUE, List.of(Patterns.existencePatterns())));
        return node;
    }

    private Node nodeAt(String path, List<Node> children, boolean isAbsence) {
        pathOf(path).bits.set(bitCount);
        return new Node(bitCount++, children, isAbsence);
    }

    private Path pathOf(String path) {
        return paths.computeIfAbsent(path, unknown -> new Path());
    }

    private void readValue(JsonParser parser, String name, BitSet found) throws IOException {
        Path path = paths.get(name);
        if (path == null) {
            parser.skipChildren();
        } else if (parser.hasToken(JsonToken.START_OBJECT)) {
            for (String member; (member = parser.nextFieldName()) != null; ) {
                parser.nextToken();
                readValue(parser, name + "." + member, found);
            }
        } else if (parser.hasToken(JsonToken.START_ARRAY)) {
            BitSet inElement = new BitSet();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                readValue(parser, name, inElement);
                mergeElement(inElement, path, found);
                inElement.clear();
            }
        } else {
            path.match(parser.hasToken(JsonToken.VALUE_STRING) ? quoted(parser.getText()) : parser.getText(), found);
        }
    }

    private static String quoted(String text) {
        return '"' + text + '"';
    }

    private void mergeElement(BitSet inElement, Path path, BitSet found) {
        if (inElement.isEmpty()) {
            return;
        }
        for (Node branch : path.branches) {
            // An element in which nothing matched does not prove a field absent, since the next may have it.
            if (!found.get(branch.bit) && branch.holdsIn(inElement) && branch.hasValueIn(inElement)) {
                found.set(branch.bit);
            }
        }
        inElement.stream()
                .filter(bit -> path.bits.get(bit) || absences.get(bit))
                .forEach(found::set);
    }
}
