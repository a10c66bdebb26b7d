package dev.millrace.access.policy;

import dev.millrace.wire.http.Network;
import io.netty.util.NetUtil;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** IAM's condition operators. Each turns a value of the policy into a test for a value of the request. */
final class Operators {
    private static final int ARN_PARTS = 6;
    private static final Pattern NUMBER = Pattern.compile("-?\\d{1,30}(\\.\\d{1,30})?");
    private static final Pattern ORDERING =
            Pattern.compile("(Numeric|Date)(Equals|LessThan|LessThanEquals|GreaterThan|GreaterThanEquals)");
    private static final Map<String, String> OPPOSITES = Map.of(
            "StringNotEquals", "StringEquals",
            "StringNotEqualsIgnoreCase", "StringEqualsIgnoreCase",
            "StringNotLike", "StringLike",
            "NumericNotEquals", "NumericEquals",
            "DateNotEquals", "DateEquals",
            "NotIpAddress", "IpAddress",
            "ArnNotEquals", "ArnEquals",
            "ArnNotLike", "ArnLike");

    private Operators() {}

    static boolean isNegated(String operator) {
        return OPPOSITES.containsKey(operator);
    }

    /** For a negated operator, this is the test of its opposite. */
    static BiPredicate<String, AuthorizationRequest> testOf(String operator, String value, boolean hasVariables) {
        String name = OPPOSITES.getOrDefault(operator, operator);
        Matcher ordering = ORDERING.matcher(name);
        if (ordering.matches()) {
            return ordered(
                    ordering.group(1).equals("Date") ? Operators::secondsOf : Operators::numberOf,
                    ordering.group(2),
                    operator,
                    value);
        }
        return switch (name) {
            case "StringEquals" -> equal(new Template(value, hasVariables), String::equals);
            case "StringEqualsIgnoreCase" -> equal(new Template(value, hasVariables), String::equalsIgnoreCase);
            case "StringLike" -> new Template(value, hasVariables)::matches;
            case "ArnEquals", "ArnLike" -> arnLike(value, hasVariables);
            case "Bool" -> {
                String wanted = Boolean.toString(flagOf(operator, value));
                yield (actual, request) -> actual.equalsIgnoreCase(wanted);
            }
            case "IpAddress" -> {
                Network network = Network.parse(value);
                yield (actual, request) -> {
                    byte[] address = NetUtil.createByteArrayFromIpAddressString(actual);
                    return address != null && network.contains(address);
                };
            }
            default ->
                throw new IllegalArgumentException("The condition operator " + operator + " cannot be evaluated");
        };
    }

    static boolean flagOf(String operator, String value) {
        if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
            throw new IllegalArgumentException(operator + " takes true or false, not " + value);
        }
        return Boolean.parseBoolean(value);
    }

    private static BiPredicate<String, AuthorizationRequest> equal(
            Template wanted, BiPredicate<String, String> equality) {
        return (actual, request) ->
                wanted.fill(request).filter(text -> equality.test(text, actual)).isPresent();
    }

    /** Each of an ARN's parts is matched by itself. */
    private static BiPredicate<String, AuthorizationRequest> arnLike(String value, boolean hasVariables) {
        List<Template> parts = Stream.of(Template.splitAtColons(value, ARN_PARTS))
                .map(part -> new Template(part, hasVariables))
                .toList();
        if (value.equals("*")) {
            return (actual, request) -> true;
        }
        if (parts.size() != ARN_PARTS) {
            throw new IllegalArgumentException(value + " is not an ARN, which has six parts");
        }
        return (actual, request) -> {
            String[] given = actual.split(":", ARN_PARTS);
            return given.length == ARN_PARTS
                    && IntStream.range(0, ARN_PARTS)
                            .allMatch(at -> parts.get(at).matches(given[at], request));
        };
    }

    private static BiPredicate<String, AuthorizationRequest> ordered(
            Function<String, Optional<BigDecimal>> reader, String relation, String operator, String value) {
        BigDecimal bound = reader.apply(value)
                .orElseThrow(() -> new IllegalArgumentException(operator + " cannot compare with " + value));
        IntPredicate holds =
                order -> order == 0 ? relation.endsWith("Equals") : relation.startsWith(order < 0 ? "Less" : "Greater");
        return (actual, request) -> reader.apply(actual)
                .filter(found -> holds.test(found.compareTo(bound)))
                .isPresent();
    }

    private static Optional<BigDecimal> numberOf(String text) {
        return NUMBER.matcher(text).matches() ? Optional.of(new BigDecimal(text)) : Optional.empty();
    }

    /** A date is a day in UTC, a time with its offset, or seconds since 1970. */
    private static Optional<BigDecimal> secondsOf(String text) {
        return numberOf(text).or(() -> {
            try {
                return Optional.of(BigDecimal.valueOf(OffsetDateTime.parse(text.contains("T") ? text : text + "T00:00Z")
                        .toEpochSecond()));
            } catch (DateTimeException e) {
                return Optional.empty();
            }
        });
    }
}
