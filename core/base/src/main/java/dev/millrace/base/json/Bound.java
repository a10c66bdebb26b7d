package dev.millrace.base.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;

/** One end of the range that a JSON Schema allows a number. */
public record Bound(BigDecimal value, boolean exclusive, Side side) {
    public enum Side {
        LOWER("minimum", "exclusiveMinimum", 1),
        UPPER("maximum", "exclusiveMaximum", -1);

        private final String inclusiveKeyword;
        private final String exclusiveKeyword;
        private final int inward;

        Side(String inclusiveKeyword, String exclusiveKeyword, int inward) {
            this.inclusiveKeyword = inclusiveKeyword;
            this.exclusiveKeyword = exclusiveKeyword;
            this.inward = inward;
        }
    }

    /** Reads the bounds of draft 4, whose exclusive keywords are booleans, and of later drafts. */
    public static List<Bound> allOf(JsonNode schema) {
        List<Bound> bounds = new ArrayList<>();
        for (Side side : Side.values()) {
            JsonNode inclusive = schema.path(side.inclusiveKeyword);
            JsonNode exclusive = schema.path(side.exclusiveKeyword);
            if (inclusive.isNumber()) {
                bounds.add(new Bound(inclusive.decimalValue(), exclusive.booleanValue(), side));
            }
            if (exclusive.isNumber()) {
                bounds.add(new Bound(exclusive.decimalValue(), true, side));
            }
        }
        return List.copyOf(bounds);
    }

    public boolean admits(BigDecimal number) {
        return side.inward * number.compareTo(value) >= (exclusive ? 1 : 0);
    }

    /** Whether this bound is at least as strict as the other. */
    public boolean isWithin(Bound other) {
        return side == other.side && (other.admits(value) || (exclusive && value.compareTo(other.value) == 0));
    }

    public String keyword() {
        return exclusive ? side.exclusiveKeyword : side.inclusiveKeyword;
    }
}
