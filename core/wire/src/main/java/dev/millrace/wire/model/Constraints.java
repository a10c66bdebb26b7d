package dev.millrace.wire.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The constraints of one service's requests, from a table that {@code scripts/derive-constraints} writes.
 *
 * <p>A row is named {@code Structure.Member}, followed by {@code []} for a list's elements, and by {@code {key}} or
 * {@code {value}} for a map's.
 */
public final class Constraints {
    public static final Constraints NONE = new Constraints(false);

    private final Map<String, Constraint> byMember = new HashMap<>();

    private final boolean echoes;

    private Constraints(boolean echoes) {
        this.echoes = echoes;
    }

    public static Constraints load(Class<?> owner, String resource) {
        return load(owner, resource, true);
    }

    /** For a service whose requests hold secrets, and whose errors therefore quote no value. */
    public static Constraints loadRedacting(Class<?> owner, String resource) {
        return load(owner, resource, false);
    }

    public Violations newViolations() {
        return new Violations(echoes);
    }

    private static Constraints load(Class<?> owner, String resource, boolean echoes) {
        Constraints constraints = new Constraints(echoes);
        try (BufferedReader rows = new BufferedReader(
                new InputStreamReader(requireNonNull(owner.getResourceAsStream(resource), resource), UTF_8))) {
            rows.lines().filter(row -> !row.startsWith("#")).forEach(constraints::add);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return constraints;
    }

    private void add(String row) {
        String[] cells = row.split("\t", -1);
        byMember.put(
                cells[0],
                new Constraint(
                        !cells[1].isEmpty(),
                        cells[2].isEmpty() ? Long.MIN_VALUE : Long.parseLong(cells[2]),
                        cells[3].isEmpty() ? Long.MAX_VALUE : Long.parseLong(cells[3]),
                        cells[4].isEmpty() ? null : cells[4],
                        cells[5].isEmpty() ? List.of() : List.of(cells[5].split(",", -1))));
    }

    /** For hand-written decoders, so that a mistyped name fails at start instead of checking nothing. */
    public Constraint of(String member) {
        return requireNonNull(byMember.get(member), member);
    }

    Constraint ofAny(String member) {
        return byMember.getOrDefault(member, Constraint.NONE);
    }
}
