package dev.millrace.server.declared;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.access.Access;
import dev.millrace.base.Reason;
import dev.millrace.base.Scope;
import dev.millrace.store.Store;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.SdkPojo;

/** Brings one resource in line with its entry: it creates an absent one, and applies what has changed in the file. */
final class Reconciliation {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciliation.class);
    private static final String REVISION = "revision";

    private final Declaration declaration;
    private final Declared wanted;
    private final ServiceApis apis;
    private final Store store;
    private final Caller caller;
    private final String key;
    private final String newSalt = UUID.randomUUID().toString();
    private final Map<String, SortedMap<String, String>> digestsBySalt = new HashMap<>();

    Reconciliation(Declaration declaration, ServiceApis apis, Store store, String operatorAccount) {
        Scope scope = new Scope(requireNonNullElse(declaration.account(), operatorAccount), declaration.region());
        this.declaration = declaration;
        this.wanted = declaration.wanted();
        this.apis = apis;
        this.store = store;
        this.caller = Access.operatorIn(scope);
        this.key = AppliedEntry.PREFIX + scope.account() + "/" + scope.region() + "/" + wanted.id();
    }

    String key() {
        return key;
    }

    Declaration declaration() {
        return declaration;
    }

    /** Whether there is nothing to create, to change or to remember. */
    boolean isSettled() {
        Declared.Found found = find().orElse(null);
        if (found == null || wanted instanceof DeclaredParent) {
            return found != null;
        }
        return applied()
                .filter(last -> last.instance().equals(found.instance())
                        && last.digests().equals(digests(last.salt())))
                .isPresent();
    }

    /** Returns a line for each refusal that can be detected without changing anything. */
    List<String> check() {
        Declared.Found found = find().orElse(null);
        AppliedEntry last = applied().orElse(null);
        if (found == null) {
            return refusalOf(wanted.request()).map(this::cannotCreate).stream().toList();
        }
        if (last == null || isFromOlderFile(last)) {
            return List.of();
        }
        Changes changes = changesSince(last, found);
        List<SdkPojo> updates = wanted.updates(found, changes);
        return Stream.concat(
                        changes.untaken().stream()
                                .map(member -> cannotChange(
                                        List.of(member),
                                        "it is fixed at creation. Undo the change, or delete the resource first")),
                        updates.stream()
                                .flatMap(update -> refusalOf(update).stream())
                                .map(reason -> cannotChange(changes.pending(), reason)))
                .toList();
    }

    /**
     * Applies the entry, and returns whether it created the resource. The applied entry is stored last, and a member
     * that the resource already has is not a change. So after a crash, the next start does what is left.
     */
    boolean apply() {
        Declared.Found found = find().orElse(null);
        AppliedEntry last = applied().orElse(null);
        String salt = last == null ? newSalt : last.salt();
        if (found == null) {
            create();
            if (!(wanted instanceof DeclaredParent)) {
                find().ifPresent(made -> remember(new AppliedEntry(made.instance(), salt, digests(salt), List.of())));
            }
            return true;
        }
        if (wanted instanceof DeclaredParent) {
            return false;
        }
        if (last == null) {
            warnOfDifferences(found);
            remember(new AppliedEntry(found.instance(), salt, digests(salt), List.of()));
        } else if (isFromOlderFile(last)) {
            LOG.warn(
                    "{}: a newer file has replaced this entry, and other nodes are running, so {} stays as it is. To go"
                            + " back on purpose, give the entry a new '{}'",
                    declaration.place(),
                    wanted.title(),
                    REVISION);
        } else {
            change(last, found);
            if (!last.instance().equals(found.instance())) {
                find().ifPresent(this::warnOfDifferences);
            }
            remember(last.replacedBy(found.instance(), digests(salt)));
        }
        return false;
    }

    private void create() {
        try {
            wanted.create(apis, caller);
        } catch (AwsException e) {
            // A client may have created the resource meanwhile.
            if (find().isEmpty()) {
                throw reworded(e, cannotCreate(e.getMessage()));
            }
        }
    }

    private void change(AppliedEntry last, Declared.Found found) {
        Changes changes = changesSince(last, found);
        try {
            wanted.updates(found, changes).forEach(update -> wanted.update(apis, caller, update, changes));
        } catch (AwsException e) {
            SortedSet<String> left = new TreeSet<>(changes.pending());
            find().ifPresent(now -> left.retainAll(changesSince(last, now).pending()));
            SortedSet<String> done = new TreeSet<>(changes.pending());
            done.removeAll(left);
            logChanged(done);
            // The finished part is recorded, so that undoing the change in the file also undoes that part.
            remember(last.with(done, digests(last.salt())));
            throw reworded(e, cannotChange(left.isEmpty() ? changes.pending() : left, e.getMessage()));
        }
        logChanged(changes.pending());
        for (String member : changes.kept()) {
            LOG.info(
                    "{}: {} of {} is not in the file any more, and stays {}",
                    declaration.place(),
                    EntryJson.nameOf(member),
                    wanted.title(),
                    changes.actual(member));
        }
    }

    private void logChanged(Collection<String> members) {
        if (!members.isEmpty()) {
            LOG.info("{}: changed {} of {}", declaration.place(), namesOf(members), wanted.title());
        }
    }

    /** The warning shows only numbers and booleans, because any text may be a secret. */
    private void warnOfDifferences(Declared.Found found) {
        EntryJson.byPointer(wanted.members()).forEach((member, value) -> {
            JsonNode actual = found.members().at(member);
            if (!EntryJson.isHidden(member, found.members()) && !EntryJson.covers(actual, value)) {
                LOG.warn(
                        "{}: {} of {} {}. This file did not create it, so it stays until that member changes here or"
                                + " through the API",
                        declaration.placeOf(member),
                        EntryJson.nameOf(member),
                        wanted.title(),
                        actual.isNumber() || actual.isBoolean()
                                ? "is " + actual + ", and not " + value
                                : "differs from the file");
            }
        });
    }

    /** During a rollout, a node that restarts with the old file must not undo the new one. */
    private boolean isFromOlderFile(AppliedEntry last) {
        return last.hasReplaced(digests(last.salt())) && !store.cluster().isAlone();
    }

    private Changes changesSince(AppliedEntry last, Declared.Found found) {
        return new Changes(
                wanted.members(),
                found.members(),
                last.changedIn(digests(last.salt())),
                last.digests().keySet());
    }

    private SortedMap<String, String> digests(String salt) {
        return digestsBySalt.computeIfAbsent(salt, absent -> {
            ObjectNode members = wanted.members();
            return AppliedEntry.digestsOf(
                    declaration.revision() == null ? members : members.put(REVISION, declaration.revision()), salt);
        });
    }

    /** A name that the service refuses counts as absent. Creating the resource then fails with the service's reason. */
    private Optional<Declared.Found> find() {
        try {
            return wanted.find(apis, caller);
        } catch (AwsException e) {
            if (e.status() >= 500) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private Optional<AppliedEntry> applied() {
        return store.state().get(key).map(AppliedEntry.FORMAT::decode);
    }

    private void remember(AppliedEntry entry) {
        if (!applied().equals(Optional.of(entry))) {
            store.state().update(transaction -> transaction.put(key, AppliedEntry.FORMAT.encode(entry)));
        }
    }

    private Optional<String> refusalOf(SdkPojo request) {
        try {
            apis.check(request);
            return Optional.empty();
        } catch (AwsException e) {
            return Optional.of(e.getMessage());
        }
    }

    private String cannotCreate(String reason) {
        return declaration.place() + ": cannot create " + wanted.title() + ": " + withoutSecrets(reason);
    }

    private String cannotChange(Collection<String> members, String reason) {
        return declaration.placeOf(members.iterator().next()) + ": cannot change " + namesOf(members) + " of "
                + wanted.title() + ": " + withoutSecrets(reason);
    }

    /** A service quotes the value that breaks a constraint. */
    private String withoutSecrets(String reason) {
        String text = reason;
        for (Map.Entry<String, JsonNode> member :
                EntryJson.byPointer(wanted.members()).entrySet()) {
            String value = member.getValue().asText();
            if (!value.isEmpty() && EntryJson.isSecret(member.getKey(), member.getValue())) {
                text = text.replace(value, "***");
            }
        }
        return Reason.oneLine(text);
    }

    private static AwsException reworded(AwsException failure, String message) {
        return failure.status() >= 500 ? failure : AwsException.client(failure.type(), message);
    }

    private static String namesOf(Collection<String> members) {
        return members.stream().map(EntryJson::nameOf).collect(joining(", "));
    }
}
