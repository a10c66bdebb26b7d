package dev.millrace.prices;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one plan would charge for a month, in dollars.
 *
 * @param rounding the part of the charge that pays for rounding records up
 * @param objection why the plan could not do this work, if it could not
 */
public record Bill(
        String plan,
        double dollars,
        double rounding,
        List<Line> lines,
        @Nullable String objection) {
    public record Line(String item, double quantity, String unit, double rate, double dollars) {}

    /** Collects a bill's lines. Lines with a quantity of zero are left out. */
    static final class Draft {
        private final Rates rates;
        private final List<Line> lines = new ArrayList<>();
        private double rounding;

        Draft(Rates rates) {
            this.rates = rates;
        }

        void add(String item, double quantity, Rate rate) {
            if (quantity > 0) {
                lines.add(new Line(item, quantity, rate.unit(), rates.of(rate), quantity * rates.of(rate)));
            }
        }

        /** {@code exact} is the quantity if no record were rounded up. */
        void addRounded(String item, double quantity, double exact, Rate rate) {
            add(item, quantity, rate);
            rounding += Math.max(0, quantity - exact) * rates.of(rate);
        }

        /** Subtracts from the rounding charge a quantity that would have been paid for anyway. */
        void excuseRounding(double quantity, Rate rate) {
            rounding -= quantity * rates.of(rate);
        }

        Bill finish(String plan, @Nullable String objection) {
            return new Bill(
                    plan, lines.stream().mapToDouble(Line::dollars).sum(), rounding, List.copyOf(lines), objection);
        }
    }

    /** Adds up bills, item by item and rate by rate. The first objection is that of the sum. */
    static Bill sum(String plan, List<Bill> bills) {
        Map<List<Object>, Line> lines = new LinkedHashMap<>();
        bills.stream()
                .flatMap(bill -> bill.lines().stream())
                .forEach(line -> lines.merge(
                        List.of(line.item(), line.unit(), line.rate()),
                        line,
                        (one, other) -> new Line(
                                one.item(),
                                one.quantity() + other.quantity(),
                                one.unit(),
                                one.rate(),
                                one.dollars() + other.dollars())));
        return new Bill(
                plan,
                bills.stream().mapToDouble(Bill::dollars).sum(),
                Math.max(0, bills.stream().mapToDouble(Bill::rounding).sum()),
                List.copyOf(lines.values()),
                bills.stream()
                        .map(Bill::objection)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null));
    }

    Bill objecting(String reason) {
        return new Bill(plan, dollars, rounding, lines, reason);
    }
}
