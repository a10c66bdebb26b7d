package dev.millrace.wire.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.wire.AwsException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConstraintTest {
    private static final Constraint ONE_TO_THREE = new Constraint(false, 1, 3, null, List.of());
    private static final Constraint LETTERS = new Constraint(true, 1, 3, "[a-z]+", List.of());

    @Test
    void onlyARequiredMemberMustBePresent() {
        assertThat(breaches(ONE_TO_THREE, null)).isEmpty();
        assertThat(breaches(LETTERS, null)).containsExactly("not be null");
    }

    @Test
    void boundsAreInclusive() {
        assertThat(Stream.of(1, 3L, "a", "abc", new byte[3], List.of(1), Map.of(1, 1)))
                .allSatisfy(value -> assertThat(breaches(ONE_TO_THREE, value)).isEmpty());
    }

    @Test
    void numbersAreBoundedByValue() {
        assertThat(breaches(ONE_TO_THREE, 0)).containsExactly("have value greater than or equal to 1");
        assertThat(breaches(ONE_TO_THREE, 3.5)).containsExactly("have value less than or equal to 3");
    }

    @Test
    void everythingElseIsBoundedByLength() {
        assertThat(Stream.of("", new byte[0], List.of(), Map.of()))
                .map(value -> breaches(ONE_TO_THREE, value))
                .containsOnly(List.of("have length greater than or equal to 1"));
    }

    @Test
    void textIsMeasuredInCodePoints() {
        assertThat(breaches(ONE_TO_THREE, "🔑🔑🔑")).isEmpty();
    }

    @Test
    void aPatternMustMatchTheWholeValue() {
        assertThat(breaches(LETTERS, "ab\n")).containsExactly("satisfy regular expression pattern: [a-z]+");
    }

    @Test
    void oneValueCanBreakTwoRules() {
        assertThat(breaches(LETTERS, "1234"))
                .containsExactly("satisfy regular expression pattern: [a-z]+", "have length less than or equal to 3");
    }

    @Test
    void aPatternIsNotTriedOnTextThatIsFarTooLong() {
        assertThat(breaches(LETTERS, "1".repeat(1000))).containsExactly("have length less than or equal to 3");
    }

    @Test
    void textOnWhichAPatternBacktracksFarDoesNotMatch() {
        Constraint arn = new Constraint(false, 1, 2048, "a.*b.*c.*d.*", List.of());

        assertThat(breaches(arn, "abcd" + "x".repeat(2044))).isEmpty();
        assertThat(breaches(arn, "abcd" + "bc".repeat(1022)))
                .containsExactly("satisfy regular expression pattern: a.*b.*c.*d.*");
    }

    @Test
    void anEnumIsCaseSensitive() {
        Constraint choice = new Constraint(false, Long.MIN_VALUE, Long.MAX_VALUE, null, List.of("A", "B"));

        assertThat(breaches(choice, "B")).isEmpty();
        assertThat(breaches(choice, "b")).containsExactly("satisfy enum value set: [A, B]");
    }

    private static List<String> breaches(Constraint constraint, Object value) {
        Violations violations = new Violations();
        constraint.check(value, () -> "path", violations);
        AwsException error = catchThrowableOfType(AwsException.class, violations::throwIfAny);
        return Pattern.compile("Member must ([^;]+)")
                .matcher(error == null ? "" : error.getMessage())
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
