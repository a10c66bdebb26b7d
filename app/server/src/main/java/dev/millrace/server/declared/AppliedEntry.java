package dev.millrace.server.declared;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.base.Digests;
import dev.millrace.store.ValueFormat;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/**
 * An entry of the configuration file as it was last applied. It holds digests, and no values. This is a stored format.
 *
 * @param instance identifies the resource that it was applied to
 * @param digests by the JSON pointer of each member
 * @param earlier the fingerprints of the entries that this one has replaced, newest first
 */
record AppliedEntry(String instance, String salt, SortedMap<String, String> digests, List<String> earlier) {
    static final String PREFIX = "declared/";
    static final ValueFormat<AppliedEntry> FORMAT = new ValueFormat<>(AppliedEntry.class, 1);

    private static final int MAX_EARLIER = 10;
    // OWASP's figure for PBKDF2 with SHA-512.
    private static final int ITERATIONS = 210_000;

    /** A secret's digest is salted and slow. It needs no key, since the nodes of a cluster may share none. */
    static SortedMap<String, String> digestsOf(ObjectNode members, String salt) {
        SortedMap<String, String> digests = new TreeMap<>();
        EntryJson.byPointer(members)
                .forEach((member, value) -> digests.put(
                        member,
                        EntryJson.isSecret(member, value)
                                ? slowDigestOf(value.toString(), salt + member)
                                : Digests.sha256Hex(value.toString())));
        return digests;
    }

    /** Returns the members that were added, changed or removed. */
    Set<String> changedIn(SortedMap<String, String> entry) {
        return Stream.concat(digests.keySet().stream(), entry.keySet().stream())
                .filter(member -> !Objects.equals(digests.get(member), entry.get(member)))
                .collect(toSet());
    }

    boolean hasReplaced(SortedMap<String, String> entry) {
        return !digests.equals(entry) && earlier.contains(fingerprintOf(entry));
    }

    AppliedEntry replacedBy(String newInstance, SortedMap<String, String> entry) {
        List<String> replaced = Stream.concat(Stream.of(fingerprintOf(digests)), earlier.stream())
                .filter(fingerprint -> !fingerprint.equals(fingerprintOf(entry)))
                .limit(MAX_EARLIER)
                .toList();
        return new AppliedEntry(newInstance, salt, entry, replaced);
    }

    /** Copies only the given members from {@code entry}, after an update that failed partway. */
    AppliedEntry with(Set<String> members, SortedMap<String, String> entry) {
        SortedMap<String, String> mixed = new TreeMap<>(digests);
        members.forEach(member -> mixed.compute(member, (name, old) -> entry.get(name)));
        return new AppliedEntry(instance, salt, mixed, earlier);
    }

    private static String fingerprintOf(SortedMap<String, String> digests) {
        return Digests.sha256Hex(digests.toString());
    }

    private static String slowDigestOf(String secret, String salt) {
        try {
            return HexFormat.of()
                    .formatHex(SecretKeyFactory.getInstance("PBKDF2WithHmacSHA512")
                            .generateSecret(new PBEKeySpec(secret.toCharArray(), salt.getBytes(UTF_8), ITERATIONS, 256))
                            .getEncoded());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has PBKDF2", e);
        }
    }
}
