package dev.millrace.access.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The texts are far longer than a policy, so that quadratic time would take many minutes. */
@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TemplateTest {
    @Test
    void variablesThatAreNeverClosedAreRefusedInLinearTime() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Template("${".repeat(500_000), true))
                .withMessageStartingWith("A variable has the form");
    }

    @Test
    void anArnIsDividedOutsideItsVariablesInLinearTime() {
        assertThat(Template.splitAtColons("a:${aws:username, 'b:c'}:d:e", 3))
                .containsExactly("a", "${aws:username, 'b:c'}", "d:e");
        assertThat(Template.splitAtColons(":".repeat(1_000_000) + "}", 6)).hasSize(6);
    }
}
