package dev.millrace.iceberg.rows;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.json.Bound;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import org.apache.iceberg.types.Types;

/** The columns that JSON numbers become. Nothing is rounded, except to a double. */
final class NumberColumns {
    private static final int DECIMAL_DIGITS = 38;
    private static final BigDecimal INT_LIMIT = BigDecimal.valueOf(1L << 31);

    private NumberColumns() {}

    /** AWS's rule looks at the upper bound alone, so a value may be within the schema and still not fit. */
    static Column ofInteger(JsonNode schema, Place place) {
        List<Bound> bounds = Bound.allOf(schema);
        boolean small = bounds.stream()
                .anyMatch(bound ->
                        bound.side() == Bound.Side.UPPER && bound.value().compareTo(INT_LIMIT) <= 0);
        return new Column(small ? Types.IntegerType.get() : Types.LongType.get(), in -> {
            BigDecimal number = exact(in.parser(), bounds, place);
            try {
                return small ? (Object) number.intValueExact() : (Object) number.longValueExact();
            } catch (ArithmeticException e) {
                throw place.mismatch("is not an integer of " + (small ? 32 : 64) + " bits");
            }
        });
    }

    static Column ofNumber(JsonNode schema, Place place) {
        List<Bound> bounds = Bound.allOf(schema);
        JsonNode step = schema.path("multipleOf");
        return step.isNumber()
                ? ofDecimal(Math.max(0, step.decimalValue().stripTrailingZeros().scale()), bounds, place)
                : ofDouble(bounds, place);
    }

    private static Column ofDouble(List<Bound> bounds, Place place) {
        return new Column(Types.DoubleType.get(), in -> {
            if (!bounds.isEmpty() || !in.parser().currentToken().isNumeric()) {
                exact(in.parser(), bounds, place);
            }
            double value = in.parser().getDoubleValue();
            if (Double.isInfinite(value)) {
                throw place.mismatch("is too large for a double");
            }
            return value;
        });
    }

    private static Column ofDecimal(int scale, List<Bound> bounds, Place place) {
        if (scale > DECIMAL_DIGITS) {
            throw place.unmappable("has a multipleOf with more than " + DECIMAL_DIGITS + " fraction digits");
        }
        return new Column(Types.DecimalType.of(DECIMAL_DIGITS, scale), in -> {
            BigDecimal number = exact(in.parser(), bounds, place);
            // Both checks come before the scale is set, which could otherwise take a billion digits.
            boolean fits = number.signum() == 0
                    || ((long) number.precision() - number.scale() <= DECIMAL_DIGITS - scale
                            && (number.scale() <= scale
                                    || number.stripTrailingZeros().scale() <= scale));
            if (!fits) {
                throw place.mismatch("does not fit decimal(" + DECIMAL_DIGITS + ", " + scale + ")");
            }
            return number.setScale(scale, RoundingMode.UNNECESSARY);
        });
    }

    private static BigDecimal exact(JsonParser parser, List<Bound> bounds, Place place) throws IOException {
        if (!parser.currentToken().isNumeric()) {
            throw place.mismatch("is not a number");
        }
        BigDecimal number;
        try {
            number = parser.getDecimalValue();
        } catch (NumberFormatException | JsonParseException e) {
            throw place.mismatch("has an exponent out of range");
        }
        for (Bound bound : bounds) {
            if (!bound.admits(number)) {
                throw place.mismatch("violates " + bound.keyword());
            }
        }
        return number;
    }
}
