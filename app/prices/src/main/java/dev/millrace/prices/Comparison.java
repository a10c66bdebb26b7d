package dev.millrace.prices;

import static java.util.Comparator.comparingDouble;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The same work under several plans. {@code cheapest} is null if none of them can do it. */
public record Comparison(List<Bill> plans, @Nullable String cheapest) {
    static Comparison of(List<Bill> plans) {
        return new Comparison(
                plans,
                plans.stream()
                        .filter(bill -> bill.objection() == null)
                        .min(comparingDouble(Bill::dollars))
                        .map(Bill::plan)
                        .orElse(null));
    }

    /** Prices one stream, as if it were alone in its account. {@code firehose} would take its place, or deliver from it. */
    public static Comparison of(StreamLoad stream, FirehoseLoad firehose, Rates rates) {
        return alone(StreamPrices.plansOf(stream, firehose, rates), rates);
    }

    public static Comparison alone(List<Plan> plans, Rates rates) {
        return of(plans.stream()
                .map(plan -> plan.mode() == Plan.Mode.ADVANTAGE
                        ? Bill.sum(
                                plan.bill().plan(),
                                List.of(plan.bill(), new Commitment(rates).shortfallOf(List.of(plan))))
                        : plan.bill())
                .toList());
    }
}
