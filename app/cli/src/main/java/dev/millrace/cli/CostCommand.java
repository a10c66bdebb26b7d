package dev.millrace.cli;

import dev.millrace.base.json.Jackson;
import dev.millrace.cli.options.HelpOption;
import dev.millrace.cli.options.RatesFile;
import dev.millrace.prices.Bill;
import dev.millrace.prices.Comparison;
import dev.millrace.prices.Rates;
import dev.millrace.prices.StreamLoad;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code millrace cost}: prices a described workload under each of AWS's plans. */
@Command(
        name = "cost",
        description = "Price a month of a workload on AWS, in each capacity mode and each way of delivery.",
        footer = {"", "Example:", "  millrace cost --records-per-second 1000 --record-size 1KB --shards 2"},
        sortOptions = false,
        abbreviateSynopsis = true)
@SuppressWarnings({"NullAway.Init", "FieldCanBeFinal"}) // picocli sets the fields.
public final class CostCommand implements Callable<Integer> {
    @Mixin
    private WorkloadOptions workload;

    @Option(names = RatesFile.FLAG, paramLabel = "FILE", description = RatesFile.HELP)
    private @Nullable Path ratesFile;

    @Option(names = "--print-rates", description = "Print the table of prices, as a file to edit.")
    private boolean printRates;

    @Option(names = "--json", description = "Print the result as JSON.")
    private boolean json;

    @Mixin
    @SuppressWarnings("UnusedVariable")
    private HelpOption help;

    @Spec
    private CommandSpec spec;

    private record Estimate(
            String ratesDate, List<Bill> plans, @Nullable String cheapest) {}

    @Override
    public Integer call() throws IOException {
        PrintWriter out = spec.commandLine().getOut();
        try {
            Rates rates = RatesFile.read(ratesFile);
            if (printRates) {
                RatesFile.print(rates, out);
                return 0;
            }
            StreamLoad stream = workload.stream(rates);
            Comparison comparison = Comparison.of(stream, workload.firehose(stream), rates);
            if (json) {
                out.println(Jackson.mapper()
                        .writeValueAsString(
                                new Estimate(rates.date().toString(), comparison.plans(), comparison.cheapest())));
            } else {
                print(comparison, rates, out);
            }
            return 0;
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), e.getMessage());
        }
    }

    private static void print(Comparison comparison, Rates rates, PrintWriter out) {
        out.printf(
                Locale.ROOT,
                "A month of 30 days, at the rates of %s, with %,d bytes to a KB:%n",
                rates.date(),
                rates.kilobyte());
        for (Bill bill : comparison.plans()) {
            out.printf("%n%-74s%12s%n", bill.plan(), dollars(bill.dollars()));
            for (Bill.Line line : bill.lines()) {
                String quantity = String.format(
                        Locale.ROOT, "%,.0f x $%s per %s", line.quantity(), RatesFile.plain(line.rate()), line.unit());
                out.printf("  %-33s%-39s%12s%n", line.item(), quantity, dollars(line.dollars()));
            }
            if (bill.rounding() >= 0.005) {
                out.println("  Of the total, " + dollars(bill.rounding()) + " pays for rounding records up.");
            }
            if (bill.objection() != null) {
                out.println("  Does not fit. " + bill.objection());
            }
        }
        out.println();
        out.println(
                comparison.cheapest() == null ? "No one plan does all of this." : "Cheapest: " + comparison.cheapest());
    }

    private static String dollars(double amount) {
        return String.format(Locale.ROOT, "$%,.2f", amount);
    }
}
