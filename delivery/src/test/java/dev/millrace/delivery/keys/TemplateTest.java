package dev.millrace.delivery.keys;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class TemplateTest {
    private static final Pattern SYNTAX = Pattern.compile("!\\{([^}]*)}");

    @Test
    void placeholdersAreFilledInOrderBetweenTheLiterals() {
        Template template = Template.parse("a/!{x}!{y}/b", SYNTAX);

        assertThat(template.render((name, index) -> name + index)).isEqualTo("a/x0y1/b");
        assertThat(template.unclosed()).isEmpty();
    }

    @Test
    void anUnclosedPlaceholderIsFound() {
        assertThat(Template.parse("!{x}/a!{y/b", SYNTAX).unclosed()).contains("!{y/b");
    }

    @Test
    void aBoundValueNeverBecomesAPlaceholder() {
        String bound = Template.parse("!{key:id}/!{time}/", SYNTAX).bind("key:", name -> "!{time}");

        assertThat(bound).isEqualTo("!{time}/\0time\0/");
        assertThat(Template.ofBound(bound).render((name, index) -> "noon")).isEqualTo("!{time}/noon/");
    }
}
