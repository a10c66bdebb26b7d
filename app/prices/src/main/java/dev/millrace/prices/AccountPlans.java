package dev.millrace.prices;

import static java.util.Comparator.comparingDouble;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The plans for all streams of one account and region: each capacity mode for all of them, and a mix if that is cheaper.
 *
 * @param choices the name of each stream's plan in the cheapest of those, or nothing if none fits
 */
public record AccountPlans(Comparison comparison, List<String> choices) {
    static final String MIXED = "A plan for each stream";

    private static final double HALF_A_CENT = 0.005;

    private record Choice(List<Plan> plans, Bill bill) {}

    /** Takes the plans of each stream. */
    public static AccountPlans of(List<List<Plan>> streams, Rates rates) {
        if (streams.isEmpty()) {
            return new AccountPlans(Comparison.of(List.of()), List.of());
        }
        List<Choice> choices = new ArrayList<>();
        for (Plan.Mode mode : List.of(Plan.Mode.PROVISIONED, Plan.Mode.STANDARD, Plan.Mode.ADVANTAGE)) {
            choices.add(choose(mode.title(), streams, Set.of(mode), rates));
        }
        // Advantage is a setting of the account, so it is the price of all on-demand streams or of none.
        Stream.of(Plan.Mode.STANDARD, Plan.Mode.ADVANTAGE)
                .map(mode -> choose(MIXED, streams, Set.of(Plan.Mode.PROVISIONED, mode, Plan.Mode.FIREHOSE), rates))
                .filter(mixed -> mixed.bill().objection() == null)
                .min(comparingDouble(mixed -> mixed.bill().dollars()))
                .filter(mixed -> choices.stream()
                        .map(Choice::bill)
                        .allMatch(bill ->
                                bill.objection() != null || mixed.bill().dollars() < bill.dollars() - HALF_A_CENT))
                .ifPresent(choices::add);
        Comparison comparison = Comparison.of(choices.stream().map(Choice::bill).toList());
        return new AccountPlans(
                comparison,
                choices.stream()
                        .filter(choice -> choice.bill().plan().equals(comparison.cheapest()))
                        .flatMap(choice -> choice.plans().stream())
                        .map(plan -> plan.bill().plan())
                        .toList());
    }

    private static Choice choose(String name, List<List<Plan>> streams, Set<Plan.Mode> modes, Rates rates) {
        List<List<Plan>> options =
                streams.stream().map(plans -> candidates(plans, modes)).toList();
        Commitment commitment = new Commitment(rates);
        boolean committed = modes.contains(Plan.Mode.ADVANTAGE);
        List<Plan> plans = committed
                ? commitment.choose(options)
                : options.stream()
                        .map(own -> Collections.min(
                                own, comparingDouble(plan -> plan.bill().dollars())))
                        .toList();
        List<Bill> bills = new ArrayList<>(plans.stream().map(Plan::bill).toList());
        if (committed) {
            bills.add(commitment.shortfallOf(plans));
        }
        return new Choice(plans, Bill.sum(name, bills));
    }

    /**
     * If no plan of these modes fits, an unfit plan is priced, and its objection becomes the objection of the total.
     */
    private static List<Plan> candidates(List<Plan> plans, Set<Plan.Mode> modes) {
        List<Plan> allowed =
                plans.stream().filter(plan -> modes.contains(plan.mode())).toList();
        List<Plan> fitting = allowed.stream().filter(Plan::fits).toList();
        return fitting.isEmpty() ? allowed.subList(0, 1) : fitting;
    }
}
