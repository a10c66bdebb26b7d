package dev.millrace.acceptance.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Set;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The programs that {@code scripts/install-test-tools} installs. The fast suite uses none of them. */
public final class Tools {
    /** False in the fast suite. A test that asks this, and does without a tool there, is tagged "tools-optional". */
    public static final boolean ALLOWED = !"fast".equals(System.getProperty("suite"));

    private static final Set<String> TAGS = Set.of("integration", "slow", "tools-optional");

    private static volatile boolean untagged;

    private Tools() {}

    /** Returns a file of a tool, or skips the test if the tool is absent. */
    public static Path require(String tool, String file) {
        assertThat(ALLOWED && !untagged)
                .withFailMessage("This test needs %s, so it must be tagged \"integration\"", tool)
                .isTrue();
        Path directory = Repository.ROOT.resolve(".tools").resolve(tool);
        assumeTrue(Files.exists(directory.resolve(".installed")), tool + " is not installed");
        return directory.resolve(file);
    }

    /** Notes the running test's tags, so that a test which would break the fast suite fails in the other suites too. */
    public static final class TagCheck
            implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
        @Override
        public void beforeAll(ExtensionContext context) {
            enter(context);
        }

        @Override
        public void beforeEach(ExtensionContext context) {
            enter(context);
        }

        @Override
        public void afterEach(ExtensionContext context) {
            enter(context.getParent().orElseThrow());
        }

        @Override
        public void afterAll(ExtensionContext context) {
            untagged = false;
        }

        private static void enter(ExtensionContext context) {
            untagged = !Launch.ON_KAFKA && !isTagged(context);
        }

        /** The tests of a parameterized class do not report the class's tags, so this asks each ancestor too. */
        private static boolean isTagged(ExtensionContext context) {
            return !Collections.disjoint(context.getTags(), TAGS)
                    || context.getParent().filter(TagCheck::isTagged).isPresent();
        }
    }
}
