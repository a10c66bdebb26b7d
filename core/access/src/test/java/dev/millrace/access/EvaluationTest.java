package dev.millrace.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.access.policy.Policy;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The cases follow the rules in IAM's documentation of policy evaluation. */
class EvaluationTest {
    private static final String ALLOW_ALL = "{Effect: 'Allow', Action: '*', Resource: '*'}";

    private final Trial trial = new Trial();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # account | identity | resource | its principal | outcome
            own   |       |       |         | no identity-based policy allows
            own   | Allow |       |         | allowed
            own   | Deny  |       |         | explicit deny in an identity-based policy
            own   |       | Allow | user    | allowed
            own   |       | Allow | *       | allowed
            own   |       | Allow | account | no identity-based policy allows
            own   |       | Allow | root    | no identity-based policy allows
            own   |       | Allow | another | no identity-based policy allows
            own   | Allow | Allow | another | allowed
            own   | Allow | Deny  | another | allowed
            own   | Allow | Deny  | user    | explicit deny in a resource-based policy
            own   | Allow | Deny  | account | explicit deny in a resource-based policy
            own   | Allow | Deny  | *       | explicit deny in a resource-based policy
            own   | Deny  | Allow | user    | explicit deny in an identity-based policy
            other | Allow |       |         | no resource-based policy allows
            other |       | Allow | user    | no identity-based policy allows
            other |       | Allow | *       | no identity-based policy allows
            other | Allow | Allow | user    | allowed
            other | Allow | Allow | account | allowed
            other | Allow | Allow | root    | allowed
            other | Allow | Allow | *       | allowed
            other | Allow | Allow | another | no resource-based policy allows
            other | Allow | Deny  | root    | explicit deny in a resource-based policy
            other | Deny  | Allow | user    | explicit deny in an identity-based policy
            """)
    void withinAnAccountEitherPolicyMayAllowAndBetweenAccountsBothMust(
            String account, String identity, String resource, String principal, String outcome) {
        trial.account = account.equals("own") ? Trial.OWNER : Trial.OTHER;
        if (identity != null) {
            trial.ofIdentity = List.of(Policies.ofIdentity(ALLOW_ALL.replace("Allow", identity)));
        }
        if (resource != null) {
            String iam = "arn:aws:iam::" + trial.account + ":";
            String named = Map.of(
                            "user",
                            iam + trial.name,
                            "another",
                            iam + "user/bob",
                            "root",
                            iam + "root",
                            "account",
                            trial.account,
                            "*",
                            "*")
                    .get(principal);
            trial.ofResource = ofStream("{Effect: '%s', Principal: {AWS: '%s'}, Action: 'kinesis:*', Resource: '*'}"
                    .formatted(resource, named));
        }

        assertThat(trial.outcome()).contains(outcome);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            true  | Action: 'kinesis:GetRecords', Resource: 'arn:aws:kinesis:eu-west-1:111111111111:stream/orders'
            true  | Action: 'KINESIS:getrecords', Resource: '*'
            true  | Action: 'kinesis:Get*', Resource: '*'
            true  | Action: 'kinesis:*Record?', Resource: '*'
            false | Action: 'kinesis:GetRecords?', Resource: '*'
            false | Action: 'kinesis:GetRecord', Resource: '*'
            false | Action: 'firehose:*', Resource: '*'
            true  | Action: ['kinesis:PutRecord', 'kinesis:GetRecords'], Resource: '*'
            true  | NotAction: 'kinesis:Put*', Resource: '*'
            false | NotAction: ['kinesis:Put*', 'kinesis:Get*'], Resource: '*'
            true  | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/ord*'
            true  | Action: '*', Resource: 'arn:aws:kinesis:*'
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/Orders'
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/order'
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/orders/*'
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/order.'
            false | Action: '*', Resource: 'arn:aws:kinesis:us-east-1:*:stream/orders'
            true  | Action: '*', NotResource: 'arn:aws:kinesis:*:*:stream/payments'
            false | Action: '*', NotResource: ['arn:aws:kinesis:*:*:stream/payments', 'arn:aws:kinesis:*:*:stream/o*']
            true  | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/${aws:PrincipalTag/team}'
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/${aws:username}'
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/${aws:PrincipalTag/absent}*'
            true  | Action: '*', Resource: "arn:aws:kinesis:*:*:stream/${aws:PrincipalTag/absent, 'orders'}"
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/${aws:PrincipalTag/wild}'
            false | Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/${*}'
            """)
    void aStatementAppliesToTheActionsAndResourcesThatItMatches(boolean applies, String elements) {
        assertApplies(applies, elements);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            true  | StringEquals              | aws:username            | 'ann'
            false | StringEquals              | aws:username            | 'Ann'
            false | StringEquals              | aws:username            | 'a*'
            true  | StringEquals              | AWS:UserName            | ['bob', 'ann']
            true  | StringEqualsIgnoreCase    | aws:username            | 'ANN'
            true  | StringNotEquals           | aws:username            | ['bob', 'eve']
            false | StringNotEquals           | aws:username            | ['bob', 'ann']
            false | StringNotEqualsIgnoreCase | aws:username            | 'ANN'
            true  | StringLike                | aws:username            | 'a?*'
            false | StringNotLike             | aws:username            | 'a*'
            true  | StringEquals              | aws:PrincipalAccount    | '111111111111'
            true  | StringEquals              | aws:ResourceAccount     | '${aws:PrincipalAccount}'
            true  | StringEquals              | aws:PrincipalType       | 'User'
            true  | StringEquals              | aws:RequestedRegion     | 'eu-west-1'
            true  | StringEquals              | aws:ResourceTag/team    | '${aws:PrincipalTag/TEAM}'
            false | StringEquals              | aws:ResourceTag/team    | '${aws:PrincipalTag/absent}'
            true  | StringNotEquals           | aws:ResourceTag/team    | '${aws:PrincipalTag/absent}'
            true  | StringEquals              | aws:RequestTag/a        | '1'
            # A key that is absent
            false | StringEquals              | aws:ResourceTag/absent  | ''
            false | StringLike                | aws:ResourceTag/absent  | '*'
            true  | StringNotEquals           | aws:ResourceTag/absent  | 'x'
            true  | StringEqualsIfExists      | aws:ResourceTag/absent  | 'x'
            false | StringEqualsIfExists      | aws:ResourceTag/team    | 'x'
            true  | Null                      | aws:ResourceTag/absent  | 'true'
            false | Null                      | aws:ResourceTag/absent  | false
            true  | Null                      | aws:ResourceTag/team    | 'false'
            # A key with several values
            true  | ForAllValues:StringEquals    | aws:TagKeys          | ['a', 'b', 'c']
            false | ForAllValues:StringEquals    | aws:TagKeys          | ['a', 'c']
            true  | ForAnyValue:StringEquals     | aws:TagKeys          | ['a', 'c']
            false | ForAnyValue:StringEquals     | aws:TagKeys          | 'c'
            true  | ForAnyValue:StringNotEquals  | aws:TagKeys          | 'a'
            false | ForAllValues:StringNotEquals | aws:TagKeys          | 'a'
            true  | ForAllValues:StringEquals    | s3:prefix            | 'a'
            false | ForAnyValue:StringEquals     | s3:prefix            | 'a'
            false | ForAnyValue:StringNotEquals  | s3:prefix            | 'a'
            # Values that are not text
            true  | NumericEquals             | aws:ResourceTag/size    | '10.0'
            false | NumericNotEquals          | aws:ResourceTag/size    | 10
            false | NumericLessThan           | aws:ResourceTag/size    | 10
            true  | NumericLessThanEquals     | aws:ResourceTag/size    | 10
            true  | NumericGreaterThan        | aws:ResourceTag/size    | 9
            false | NumericGreaterThanEquals  | aws:ResourceTag/size    | 11
            false | NumericGreaterThan        | aws:ResourceTag/team    | 0
            true  | DateEquals                | aws:CurrentTime         | '2030-06-15T14:00:00+02:00'
            true  | DateGreaterThan           | aws:CurrentTime         | '2030-06-15'
            false | DateLessThan              | aws:CurrentTime         | '2030-06-15T12:00:00Z'
            true  | DateLessThan              | aws:EpochTime           | 2000000000
            true  | Bool                      | aws:SecureTransport     | 'true'
            false | Bool                      | aws:SecureTransport     | false
            true  | IpAddress                 | aws:SourceIp            | '192.0.2.0/24'
            true  | IpAddress                 | aws:SourceIp            | ['2001:db8::/32', '192.0.2.10']
            false | IpAddress                 | aws:SourceIp            | '192.0.2.0/29'
            false | IpAddress                 | aws:SourceIp            | '::/0'
            true  | NotIpAddress              | aws:SourceIp            | '198.51.100.0/24'
            false | NotIpAddress              | aws:SourceIp            | ['198.51.100.0/24', '0.0.0.0/0']
            true  | ArnLike                   | aws:PrincipalArn        | 'arn:aws:iam::*:user/team/*'
            true  | ArnEquals                 | aws:PrincipalArn        | 'arn:aws:iam::${aws:PrincipalAccount}:user/*'
            false | ArnLike                   | aws:PrincipalArn        | 'arn:aws:iam::*:role/*'
            true  | ArnNotLike                | aws:PrincipalArn        | 'arn:aws:iam::*:role/*'
            """)
    void aConditionHoldsAsItsOperatorSays(boolean holds, String operator, String key, String values) {
        assertApplies(
                holds, "Action: '*', Resource: '*', Condition: {'%s': {'%s': %s}}".formatted(operator, key, values));
    }

    @Test
    void everyOperatorAndEveryKeyOfAConditionMustHold() {
        String elements = "Action: '*', Resource: '*', Condition: {Bool: {'aws:SecureTransport': %s},"
                + " StringEquals: {'aws:username': 'ann', 'aws:PrincipalType': '%s'}}";

        assertApplies(true, elements.formatted(true, "User"));
        assertApplies(false, elements.formatted(false, "User"));
        assertApplies(false, elements.formatted(true, "Account"));
    }

    @Test
    void aSourceMayBeAnIpv6Address() {
        trial.source = "2001:db8::7";

        assertApplies(true, "Action: '*', Resource: '*', Condition: {IpAddress: {'aws:SourceIp': '2001:DB8::/32'}}");
    }

    @Test
    void theOlderVersionOfTheLanguageHasNoVariables() {
        String statement =
                "{Effect: 'Allow', Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/${aws:PrincipalTag/team}'}";
        trial.ofIdentity = List.of(Policy.ofIdentity(
                Policies.strict("{Statement: " + statement + "}").getBytes(UTF_8)));

        assertThat(trial.isAllowed()).isFalse();
    }

    @Test
    void aDenialIsWordedAsAwsWordsIt() {
        assertThat(trial.outcome())
                .isEqualTo("User: arn:aws:iam::111111111111:user/team/ann is not authorized to perform:"
                        + " kinesis:GetRecords on resource: arn:aws:kinesis:eu-west-1:111111111111:stream/orders"
                        + " because no identity-based policy allows the kinesis:GetRecords action");
    }

    @Test
    void noPolicyShutsTheOwnersRootOutOfThePolicyItself() {
        trial.name = "root";
        trial.ofIdentity = List.of(Policy.ALLOW_ALL);
        trial.ofResource = ofStream("{Effect: 'Deny', Principal: '*', Action: '*', Resource: '*'}");

        assertThat(trial.isAllowed()).isFalse();
        trial.action = "kinesis:DeleteResourcePolicy";
        assertThat(trial.isAllowed()).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            Effect must be Allow or Deny  | Effect: 'allow', Principal: '*', Action: '*', Resource: '*'
            needs a Principal             | Effect: 'Allow', Action: '*', Resource: '*'
            NotPrincipal cannot be        | Effect: 'Deny', NotPrincipal: {AWS: '222222222222'}, Action: '*', Resource: '*'
            Service cannot be evaluated   | Effect: 'Allow', Principal: {Service: 'logs.amazonaws.com'}, Action: '*', Resource: '*'
            is not an account             | Effect: 'Allow', Principal: {AWS: 'arn:aws:iam::222222222222:user/*'}, Action: '*', Resource: '*'
            either Action or NotAction    | Effect: 'Allow', Principal: '*', Action: '*', NotAction: '*', Resource: '*'
            either Resource or NotResource | Effect: 'Allow', Principal: '*', Action: '*'
            Action must be a text         | Effect: 'Allow', Principal: '*', Action: [], Resource: '*'
            SERVICE:NAME                  | Effect: 'Allow', Principal: '*', Action: 'GetRecords', Resource: '*'
            is not one of kinesis         | Effect: 'Allow', Principal: '*', Action: 's3:GetObject', Resource: '*'
            must be an ARN                | Effect: 'Allow', Principal: '*', Action: '*', Resource: 'orders'
            does not match                | Effect: 'Allow', Principal: '*', Action: '*', Resource: 'arn:aws:kinesis:*:*:stream/other'
            A variable has the form       | Effect: 'Allow', Principal: '*', Action: '*', Resource: 'arn:${aws:username'
            Conditions cannot be          | Effect: 'Allow', Principal: '*', Action: '*', Resource: '*', Conditions: {}
            """)
    void aStatementThatCannotBeEvaluatedIsRefused(String message, String elements) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ofStream("{" + elements + "}"))
                .withMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            key aws:SourceVpce cannot be    | StringEquals: {'aws:SourceVpce': 'vpce-1'}
            key aws:userid cannot be        | StringEquals: {'aws:username': '${aws:userid}'}
            operator BinaryEquals cannot be | BinaryEquals: {'aws:username': 'QQ=='}
            neither an IP address           | IpAddress: {'aws:SourceIp': '10.0.0.0/33'}
            cannot compare with tomorrow    | DateLessThan: {'aws:CurrentTime': 'tomorrow'}
            takes true or false             | Bool: {'aws:SecureTransport': 'no'}
            is not an ARN                   | ArnLike: {'aws:PrincipalArn': 'ann'}
            an object of condition keys     | StringEquals: {}
            """)
    void aConditionThatCannotBeEvaluatedIsRefused(String message, String condition) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Policies.ofIdentity(
                        "{Effect: 'Deny', Action: '*', Resource: '*', Condition: {" + condition + "}}"))
                .withMessageContaining(message);
    }

    @Test
    void aDocumentThatIsAmbiguousOrTooLargeIsRefused() {
        String valid = Policies.document(ALLOW_ALL);

        assertThat(List.of(
                        valid + valid,
                        valid.replace("\"Effect\"", "\"Effect\":\"Deny\",\"Effect\""),
                        "[".repeat(5000),
                        valid + " ".repeat(20 << 10),
                        "",
                        "{}"))
                .allSatisfy(json ->
                        assertThatIllegalArgumentException().isThrownBy(() -> Policy.ofIdentity(json.getBytes(UTF_8))));
    }

    /** What applies grants as an Allow, and takes away as a Deny. */
    private void assertApplies(boolean applies, String elements) {
        trial.ofIdentity = List.of(Policies.ofIdentity("{Effect: 'Allow', " + elements + "}"));
        assertThat(trial.isAllowed()).as("as an Allow").isEqualTo(applies);
        trial.ofIdentity = List.of(Policies.ofIdentity(ALLOW_ALL, "{Effect: 'Deny', " + elements + "}"));
        assertThat(trial.isAllowed()).as("as a Deny").isEqualTo(!applies);
    }

    private static Policy ofStream(String statement) {
        return Policy.ofResource(Policies.document(statement), Trial.STREAM);
    }
}
