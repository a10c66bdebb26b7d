package dev.millrace.cli.options;

import dev.millrace.prices.Rate;
import dev.millrace.prices.Rates;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table of prices in YAML. An absent price keeps its built-in value, so an old file still works after a price is
 * added.
 */
public final class RatesFile {
    public static final String FLAG = "--rates";
    public static final String HELP = "YAML file of AWS's prices (default: the built-in table).";

    private static final String DATE = "date";
    private static final String KILOBYTE = "kilobyte";
    private static final String MINIMUM = "advantage-minimum-mibps";

    private RatesFile() {}

    /** Reads the file. An invalid one throws an IllegalArgumentException that names the line. */
    public static Rates read(@Nullable Path path) {
        Rates builtIn = Rates.BUILT_IN;
        if (path == null) {
            return builtIn;
        }
        String[] keys = Stream.concat(
                        Stream.of(DATE, KILOBYTE, MINIMUM),
                        Stream.of(Rate.values()).map(Rate::key))
                .toArray(String[]::new);
        ConfigErrors errors = new ConfigErrors();
        Map<String, ConfigNode> given = new YamlFile(path, null, errors)
                .root("file of rates")
                .map(root -> root.membersAmong(keys))
                .orElse(Map.of());
        if (!given.containsKey(DATE)) {
            errors.add(path + ": a table of rates needs a '" + DATE + "', such as " + builtIn.date());
        }
        Map<Rate, Double> changed = new HashMap<>();
        for (Rate rate : Rate.values()) {
            ConfigNode.read(given, rate.key(), RatesFile::amountOf).ifPresent(price -> changed.put(rate, price));
        }
        Rates rates = new Rates(
                ConfigNode.read(given, DATE, RatesFile::dateOf).orElse(builtIn.date()),
                ConfigNode.read(given, KILOBYTE, RatesFile::kilobyteOf).orElse(builtIn.kilobyte()),
                ConfigNode.read(given, MINIMUM, RatesFile::amountOf).orElse(builtIn.advantageMinimumMibps()),
                changed);
        errors.throwIfAny();
        return rates;
    }

    public static void print(Rates rates, PrintWriter out) {
        out.println(DATE + ": " + rates.date());
        out.println(KILOBYTE + ": " + rates.kilobyte() + "  # bytes, 1000 or 1024; a GB is its cube");
        out.println(MINIMUM + ": " + plain(rates.advantageMinimumMibps()) + "  # in each direction");
        for (Rate rate : Rate.values()) {
            out.println(rate.key() + ": " + plain(rates.of(rate)) + "  # dollars per " + rate.unit());
        }
    }

    public static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    private static LocalDate dateOf(ConfigNode date) {
        try {
            return LocalDate.parse(date.text().strip());
        } catch (DateTimeParseException e) {
            throw date.mistake("'" + DATE + "' must be written year first, such as " + Rates.BUILT_IN.date() + ", not '"
                    + date.text() + "'");
        }
    }

    private static int kilobyteOf(ConfigNode bytes) {
        if (!bytes.text().strip().matches("1000|1024")) {
            throw bytes.mistake("'" + KILOBYTE + "' must be 1000 or 1024, not '" + bytes.text() + "'");
        }
        return Integer.parseInt(bytes.text().strip());
    }

    private static double amountOf(ConfigNode amount) {
        String text = amount.text().strip().replaceFirst("^\\$", "");
        if (!text.matches("\\d{1,9}(\\.\\d{0,12})?|\\.\\d{1,12}")) {
            throw amount.mistake("'" + amount.key() + "' must be a number with a decimal point, such as 0.015, not '"
                    + amount.text() + "'");
        }
        return Double.parseDouble(text);
    }
}
