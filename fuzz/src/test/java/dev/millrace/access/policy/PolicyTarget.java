package dev.millrace.access.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.Arn;
import dev.millrace.fuzz.Target;
import dev.millrace.fuzz.Words;
import java.util.List;
import java.util.function.Supplier;

/**
 * The input is a policy, of an identity or of a stream. One that is accepted can be evaluated, and its Deny beats any
 * Allow. The first two lines are also a wildcard and a text, which match as a regular expression says.
 */
public final class PolicyTarget implements Target {
    private static final String ACCOUNT = "111111111111";
    private static final String PRINCIPAL = "arn:aws:iam::111111111111:user/producer";
    private static final Arn STREAM = Arn.parse("arn:aws:kinesis:us-east-1:111111111111:stream/orders");
    // Longer ones could keep the regular expression busy.
    private static final int MAX_WILDCARD_CHARS = 8;

    private record Asked(String action, String resource, String principal, String account)
            implements AuthorizationRequest {
        @Override
        public List<String> valuesOf(String key) {
            return switch (key) {
                case "aws:principalarn" -> List.of(principal);
                case "aws:currenttime" -> List.of("2030-01-01T00:00:00Z");
                case "aws:epochtime" -> List.of("1893456000");
                case "aws:securetransport" -> List.of("true");
                case "aws:sourceip" -> List.of("10.1.2.3");
                case "aws:tagkeys" -> List.of("team", "*");
                case "aws:username" -> List.of("orders");
                default -> List.of();
            };
        }
    }

    @Override
    public boolean accepts(byte[] input) {
        List<String> lines = Target.lines(input, 3);
        if (lines.get(0).length() <= MAX_WILDCARD_CHARS && lines.get(1).length() <= 2 * MAX_WILDCARD_CHARS) {
            assertThat(Wildcard.of(lines.get(0)).matches(lines.get(1)))
                    .isEqualTo(lines.get(1).matches(regexOf(lines.get(0))));
        }
        // One has a Principal and the other has none, so no policy is both.
        return evaluates(() -> Policy.ofIdentity(input))
                || evaluates(() -> Policy.ofResource(new String(input, UTF_8), STREAM));
    }

    private static String regexOf(String wildcard) {
        return wildcard.codePoints()
                .mapToObj(symbol ->
                        symbol == '*' ? ".*" : symbol == '?' ? "." : "\\x{" + Integer.toHexString(symbol) + "}")
                .collect(joining("", "(?s)", ""));
    }

    private static boolean evaluates(Supplier<Policy> parsing) {
        Policy policy;
        try {
            policy = parsing.get();
        } catch (IllegalArgumentException e) {
            // A subclass would be a library's complaint, in words that are not meant for the author.
            assertThat(e).isExactlyInstanceOf(IllegalArgumentException.class);
            return false;
        }
        assertThat(policy.accountsAllowed()).allMatch(account -> account.matches("\\*|\\d{12}"));
        AuthorizationRequest request = new Asked("kinesis:PutRecord", STREAM.toString(), PRINCIPAL, ACCOUNT);
        assertThat(Decision.on(request, List.of(Policy.ALLOW_ALL, policy), null, ACCOUNT))
                .isEqualTo(policy.effectOn(request) == Effect.DENY ? Decision.DENIED_BY_IDENTITY : Decision.ALLOWED);
        return true;
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts("""
                {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ["kinesis:Put*"],
                "Resource": "arn:aws:kinesis:*:*:stream/${aws:username}", "Condition": {
                "Bool": {"aws:SecureTransport": true}, "IpAddress": {"aws:SourceIp": ["::1", "10.0.0.0/8"]},
                "DateLessThan": {"aws:CurrentTime": "2031-01-01"}, "NumericGreaterThanEquals": {"aws:EpochTime": 1.5},
                "ArnLike": {"aws:PrincipalArn": "arn:aws:iam::*:user/${aws:PrincipalTag/name, 'producer'}"},
                "ForAllValues:StringLike": {"aws:TagKeys": ["t?am", "${*}"]}, "Null": {"s3:prefix": "true"},
                "StringNotEqualsIfExists": {"aws:username": "x"}}}]}""", """
                {"Id": "i", "Statement": {"Sid": "s", "Effect": "Deny", "NotAction": "kinesis:Get*", "NotResource": "arn:x",
                "Principal": {"AWS": ["222222222222", "arn:aws:iam::111111111111:root"]}}}""", """
                {"Statement": {"Effect": "Allow", "Action": "*", "Resource": "*", "Principal": "*"}}""");
    }

    @Override
    public String words() {
        return Words.JSON
                + "${ ${$} ForAnyValue: Not Equals IgnoreCase ArnEquals T00:00:00+18:00 /128 ::ffff:1.2.3.4 %eth0";
    }
}
