package dev.millrace.prices;

import static java.util.Comparator.comparingDouble;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Advantage's minimum, which an account pays for once. Traffic below it is paid for anyway, so the best plan for one
 * stream depends on the plans of the others.
 *
 * <p>That is a knapsack problem. It is solved stream by stream, keeping the partial choices with the lowest Lagrangian
 * bounds. The result is exact unless there are more of those than {@link #MAX_PARTIAL_CHOICES} allows.
 */
record Commitment(Rates rates) {
    /** The limit for all streams with a choice together. It bounds the running time. */
    private static final int MAX_PARTIAL_CHOICES = 200_000;

    private static final int LEAST_KEPT = 50;
    private static final int PRICE_STEPS = 4;

    /**
     * How much one more byte per second reduces the shortfall's charge: between nothing, once the minimum is met, and
     * its full price.
     */
    private record Saving(double perWritten, double perRead) {
        double of(double written, double read) {
            return perWritten * written + perRead * read;
        }

        double netCostOf(Plan plan) {
            return plan.bill().dollars()
                    - of(plan.committed().written(), plan.committed().read());
        }
    }

    /** The bytes a second that are still short of the minimum. */
    private record Shortfall(double written, double read) {
        Shortfall after(Plan.Traffic traffic) {
            return new Shortfall(Math.max(0, written - traffic.written()), Math.max(0, read - traffic.read()));
        }
    }

    /** The plans of the first streams. No way to complete them costs less than {@code bound}. */
    private record Partial(
            @Nullable Partial before, @Nullable Plan plan, double dollars, Shortfall left, double bound) {}

    /** Returns the charge for the part of the minimum that the plans do not use. */
    Bill shortfallOf(List<Plan> plans) {
        Plan.Traffic sum = plans.stream().map(Plan::committed).reduce(Plan.Traffic.NONE, Plan.Traffic::plus);
        Bill.Draft bill = new Bill.Draft(rates);
        bill.add("Writes short of the minimum", rates.monthly(minimum() - sum.written()), Rate.ADVANTAGE_WRITES);
        bill.excuseRounding(
                rates.monthly(Math.min(minimum(), sum.written()) - Math.min(minimum(), sum.exactlyWritten())),
                Rate.ADVANTAGE_WRITES);
        bill.add("Reads short of the minimum", rates.monthly(minimum() - sum.read()), Rate.ADVANTAGE_READS);
        return bill.finish(Plan.Mode.ADVANTAGE.title(), null);
    }

    /** Chooses one of each stream's plans, so that they and their shortfall cost the least. */
    List<Plan> choose(List<List<Plan>> streams) {
        List<Saving> savings = savings();
        List<List<Plan>> options =
                streams.stream().map(plans -> undominated(plans, savings)).toList();
        // For each saving, the least net cost of the streams from an index on.
        double[][] rest = new double[options.size() + 1][savings.size()];
        for (int stream = options.size() - 1; stream >= 0; stream--) {
            for (int at = 0; at < savings.size(); at++) {
                rest[stream][at] = rest[stream + 1][at]
                        + options.get(stream).stream()
                                .mapToDouble(savings.get(at)::netCostOf)
                                .min()
                                .orElseThrow();
            }
        }
        int kept = Math.max(LEAST_KEPT, MAX_PARTIAL_CHOICES / Math.max(1, options.size()));
        List<Partial> partials = List.of(new Partial(null, null, 0, new Shortfall(minimum(), minimum()), 0));
        for (int stream = 0; stream < options.size(); stream++) {
            partials = best(extend(partials, options.get(stream), savings, rest[stream + 1]), kept);
        }
        // With no stream left, a bound is the exact cost.
        List<Plan> chosen = new ArrayList<>();
        for (Partial at = partials.get(0); at != null && at.plan() != null; at = at.before()) {
            chosen.add(at.plan());
        }
        Collections.reverse(chosen);
        return chosen;
    }

    private static List<Partial> extend(List<Partial> partials, List<Plan> plans, List<Saving> savings, double[] rest) {
        List<Partial> longer = new ArrayList<>();
        for (Partial partial : partials) {
            for (Plan plan : plans) {
                double dollars = partial.dollars() + plan.bill().dollars();
                Shortfall left = partial.left().after(plan.committed());
                double toCome = Double.NEGATIVE_INFINITY;
                for (int at = 0; at < rest.length; at++) {
                    toCome = Math.max(toCome, rest[at] + savings.get(at).of(left.written(), left.read()));
                }
                longer.add(new Partial(partial, plan, dollars, left, dollars + toCome));
            }
        }
        return longer;
    }

    /** Of partial choices that leave the same shortfall, only the cheapest matters. */
    private static List<Partial> best(List<Partial> partials, int most) {
        Set<Shortfall> seen = new HashSet<>();
        return partials.stream()
                .sorted(comparingDouble(Partial::bound))
                .filter(partial -> seen.add(partial.left()))
                .limit(most)
                .toList();
    }

    /** Leaves out a plan if another is as good whatever the other streams do. */
    private static List<Plan> undominated(List<Plan> plans, List<Saving> savings) {
        List<Plan> kept = new ArrayList<>();
        for (Plan plan : plans.stream()
                .sorted(comparingDouble(one -> one.bill().dollars()))
                .toList()) {
            if (kept.stream()
                    .noneMatch(other ->
                            savings.stream().allMatch(saving -> saving.netCostOf(other) <= saving.netCostOf(plan)))) {
                kept.add(plan);
            }
        }
        return kept;
    }

    private List<Saving> savings() {
        double step = rates.monthly(1) / PRICE_STEPS;
        return IntStream.rangeClosed(0, PRICE_STEPS)
                .boxed()
                .flatMap(writes -> IntStream.rangeClosed(0, PRICE_STEPS)
                        .mapToObj(reads -> new Saving(
                                writes * step * rates.of(Rate.ADVANTAGE_WRITES),
                                reads * step * rates.of(Rate.ADVANTAGE_READS))))
                .toList();
    }

    private double minimum() {
        return rates.advantageMinimumMibps() * (1 << 20);
    }
}
