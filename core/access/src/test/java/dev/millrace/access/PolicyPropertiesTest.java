package dev.millrace.access;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.access.policy.Policy;
import dev.millrace.access.policy.Wildcard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import net.jqwik.api.statistics.Statistics;

/** Laws that hold for any policies, tried on random ones. */
class PolicyPropertiesTest {
    private static final List<String> ACTIONS =
            List.of("*", "kinesis:*", "kinesis:Get*", "kinesis:Put*", "kinesis:GetRecords");
    private static final List<String> RESOURCES =
            List.of("*", "arn:aws:kinesis:*:*:stream/o*", "arn:aws:kinesis:*:*:stream/${aws:username}");
    private static final List<String> PRINCIPALS =
            List.of("*", Trial.OWNER, Trial.OTHER, "arn:aws:iam::" + Trial.OTHER + ":user/team/ann");
    private static final List<String> CONDITIONS = List.of(
            "",
            "",
            "Bool: {'aws:SecureTransport': true}",
            "NotIpAddress: {'aws:SourceIp': '192.0.2.0/24'}",
            "StringNotEquals: {'aws:ResourceTag/absent': 'x'}",
            "'ForAnyValue:StringLike': {'aws:TagKeys': 'c*'}");

    @Property(seed = "1", tries = 500)
    void addingADenyNeverGrants(@ForAll Random random) {
        World world = new World(random);
        boolean before = world.allows();

        world.add("Deny");

        assertThat(world.allows() && !before).isFalse();
        requireBothOutcomes(before);
    }

    @Property(seed = "2", tries = 500)
    void addingAnAllowNeverTakesAway(@ForAll Random random) {
        World world = new World(random);
        boolean before = world.allows();

        world.add("Allow");

        assertThat(before && !world.allows()).isFalse();
        requireBothOutcomes(before);
    }

    @Property(seed = "3", tries = 500)
    void neitherOrderNorDivisionIntoPoliciesMatters(@ForAll Random random) {
        World world = new World(random);
        boolean before = world.allows();

        Collections.shuffle(world.ofIdentity, random);
        Collections.shuffle(world.ofResource, random);
        world.divided = true;

        assertThat(world.allows()).isEqualTo(before);
    }

    @Property(seed = "4", tries = 500)
    void anotherAccountGetsNothingThatTheOwnerHasNotAllowed(@ForAll Random random) {
        World world = new World(random);
        world.trial.account = Trial.OTHER;

        world.ofResource.removeIf(statement -> statement.contains("Allow"));

        assertThat(world.allows()).isFalse();
    }

    @Property(seed = "5", tries = 2000)
    void aWildcardMatchesAsItsRegularExpressionDoes(
            @ForAll @Chars({'a', 'b', '*', '?'}) @StringLength(max = 6) String pattern,
            @ForAll @Chars({'a', 'b', '*'}) @StringLength(max = 6) String text) {
        assertThat(Wildcard.of(pattern).matches(text))
                .isEqualTo(text.matches(pattern.replace("?", ".").replace("*", ".*")));
    }

    private static void requireBothOutcomes(boolean allowed) {
        Statistics.collect(allowed);
        Statistics.coverage(seen -> {
            seen.check(true).percentage(share -> share > 10);
            seen.check(false).percentage(share -> share > 10);
        });
    }

    private static final class World {
        final Trial trial = new Trial();
        final List<String> ofIdentity = new ArrayList<>();
        final List<String> ofResource = new ArrayList<>();
        final Random random;
        boolean divided;

        World(Random random) {
            this.random = random;
            trial.account = any(List.of(Trial.OWNER, Trial.OTHER));
            trial.action = any(List.of("kinesis:GetRecords", "kinesis:PutRecord"));
            for (int count = random.nextInt(10); count > 0; count--) {
                add(random.nextInt(5) == 0 ? "Deny" : "Allow");
            }
        }

        void add(String effect) {
            String common = "Effect: '%s', %s: '%s', Condition: {%s}"
                    .formatted(effect, any(List.of("Action", "Action", "NotAction")), any(ACTIONS), any(CONDITIONS));
            String resource = "%s: '%s'".formatted(any(List.of("Resource", "Resource", "NotResource")), any(RESOURCES));
            if (random.nextBoolean()) {
                ofIdentity.add("{%s, %s}".formatted(common, resource));
            } else {
                ofResource.add("{%s, %s, Principal: {AWS: '%s'}}".formatted(common, resource, any(PRINCIPALS)));
            }
        }

        boolean allows() {
            trial.ofIdentity = divided || ofIdentity.isEmpty()
                    ? ofIdentity.stream().map(Policies::ofIdentity).toList()
                    : List.of(Policies.ofIdentity(ofIdentity.toArray(String[]::new)));
            trial.ofResource = ofResource.isEmpty()
                    ? null
                    : Policy.ofResource(Policies.document(ofResource.toArray(String[]::new)), Trial.STREAM);
            return trial.isAllowed();
        }

        private String any(List<String> choices) {
            return choices.get(random.nextInt(choices.size()));
        }
    }
}
