package dev.millrace.server.declared;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import software.amazon.awssdk.core.SdkPojo;

/** The members of an entry that have changed in the file, and that the resource does not have yet. */
public final class Changes {
    private final ObjectNode wanted;
    private final ObjectNode actual;
    private final Set<String> before;
    private final NavigableSet<String> pending = new TreeSet<>();
    private final Set<String> taken = new HashSet<>();
    private final NavigableSet<String> kept = new TreeSet<>();

    /** {@code before} has the members that the entry had when it was last applied. */
    Changes(ObjectNode wanted, ObjectNode actual, Set<String> changed, Set<String> before) {
        this.wanted = wanted;
        this.actual = actual;
        this.before = before;
        changed.stream()
                .filter(member ->
                        EntryJson.isHidden(member, actual) || !wanted.at(member).equals(actual.at(member)))
                .forEach(pending::add);
    }

    NavigableSet<String> pending() {
        return pending;
    }

    /** Returns the changes that no update has taken, which therefore cannot be made. */
    List<String> untaken() {
        return pending.stream()
                .filter(member -> !taken.contains(member))
                .filter(member ->
                        wanted.at(member).isMissingNode() || !EntryJson.covers(actual.at(member), wanted.at(member)))
                .toList();
    }

    /** Marks the changes at or under a pointer as handled, and returns whether there are any. */
    boolean take(String pointer) {
        List<String> found = under(pointer);
        taken.addAll(found);
        return !found.isEmpty();
    }

    /** Ignores the removal of a member from the file, so that the resource keeps its value. */
    void keep(String member) {
        if (pending.remove(member)) {
            kept.add(member);
        }
    }

    NavigableSet<String> kept() {
        return kept;
    }

    List<String> under(String pointer) {
        return pending.stream().filter(member -> isUnder(member, pointer)).toList();
    }

    boolean wasInFile(String pointer) {
        return before.stream().anyMatch(member -> isUnder(member, pointer));
    }

    JsonNode actual(String pointer) {
        return actual.at(pointer);
    }

    JsonNode wanted(String pointer) {
        return wanted.at(pointer);
    }

    /** Returns the resource's members with the changes made, and the rest as they are. */
    ObjectNode merged() {
        ObjectNode merged = actual.deepCopy();
        for (JsonPointer gone : removed()) {
            if (merged.at(gone.head()) instanceof ObjectNode parent) {
                parent.remove(gone.last().getMatchingProperty());
            }
        }
        for (String member : pending) {
            JsonPointer pointer = JsonPointer.compile(member);
            if (!wanted.at(pointer).isMissingNode()) {
                merged.withObject(pointer.head(), JsonNode.OverwriteMode.ALL, false)
                        .set(
                                pointer.last().getMatchingProperty(),
                                wanted.at(pointer).deepCopy());
            }
        }
        return merged;
    }

    /**
     * Returns the members that were removed from the file. If a whole structure was removed, only the structure is
     * listed.
     */
    List<JsonPointer> removed() {
        return pending.stream()
                .map(JsonPointer::compile)
                .filter(pointer -> wanted.at(pointer).isMissingNode())
                .map(this::outermostAbsent)
                .distinct()
                .toList();
    }

    /** Handles the changes of tags. Tags that were never in the file are left alone. */
    List<SdkPojo> tagCalls(Function<Map<String, String>, SdkPojo> tag, Function<List<String>, SdkPojo> untag) {
        Map<String, String> set = new TreeMap<>();
        List<String> gone = new ArrayList<>();
        take("/" + EntryJson.TAGS);
        for (String member : under("/" + EntryJson.TAGS)) {
            String key = JsonPointer.compile(member).last().getMatchingProperty();
            if (wanted.at(member).isMissingNode()) {
                gone.add(key);
            } else {
                set.put(key, wanted.at(member).asText());
            }
        }
        List<SdkPojo> calls = new ArrayList<>();
        if (!gone.isEmpty()) {
            calls.add(untag.apply(gone));
        }
        if (!set.isEmpty()) {
            calls.add(tag.apply(set));
        }
        return calls;
    }

    private JsonPointer outermostAbsent(JsonPointer pointer) {
        return wanted.at(pointer.head()).isMissingNode() ? outermostAbsent(pointer.head()) : pointer;
    }

    private static boolean isUnder(String member, String pointer) {
        return member.equals(pointer) || member.startsWith(pointer + "/");
    }
}
