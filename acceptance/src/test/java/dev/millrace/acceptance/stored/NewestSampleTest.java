package dev.millrace.acceptance.stored;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Keeps the newest sample from falling behind: the document must name each kind of key that the code has, and the sample
 * must hold each kind of key and file that the document names, in that version.
 */
class NewestSampleTest {
    /**
     * No API leaves the first behind, and the second takes 32 MiB, so their modules' FirstFormatTest spells them out. The third
     * has no content, and is gone once a start has ended.
     */
    private static final Set<String> KEYS_TESTED_APART =
            Set.of("lease-tables-deleted/ACCOUNT/REGION/ID/", "store/snapshot", "declared/lock");

    private static final Set<String> FILES_THAT_ARE_NEVER_READ = Set.of(
            "lock",
            "lock.jvm",
            "tls/lock",
            "keyring.json.lock",
            "state/reserve",
            "buckets/.millrace/tmp/",
            "logs/UUID.deleted/",
            "*.tmp");

    private static final Pattern MODULE = Pattern.compile("<module>(.+)</module>");
    private static final Pattern KEY_PREFIX = Pattern.compile("\"([a-z][a-z-]*/[a-z-]*)\"");

    @ParameterizedTest(name = "on Kafka: {0}")
    @ValueSource(booleans = {false, true})
    void itHasEachDocumentedKeyInItsPresentVersionAndNoOtherKey(boolean onKafka) throws IOException, SQLException {
        Map<String, Integer> saved = SavedState.versionsByKey(newest(onKafka));
        List<FormatDocument.Kind> documented = FormatDocument.read().keys(onKafka);

        assertThat(documented)
                .filteredOn(kind -> !KEYS_TESTED_APART.contains(kind.name()))
                .filteredOn(kind -> saved.keySet().stream()
                        .noneMatch(key -> kind.includes(key) && saved.get(key) == kind.version()))
                .as("keys that the newest sample lacks. Add to a scenario, and write this version's sample")
                .isEmpty();
        assertThat(undocumented(saved.keySet(), documented))
                .as("undocumented keys")
                .isEmpty();
    }

    @Test
    void itHasEachDocumentedFileAndNoOtherFile() throws IOException {
        Set<String> saved = newest(false).files().keySet();
        List<FormatDocument.Kind> documented = FormatDocument.read().files();

        assertThat(documented)
                .filteredOn(kind -> !FILES_THAT_ARE_NEVER_READ.contains(kind.name()))
                .filteredOn(kind -> saved.stream()
                        .noneMatch(file ->
                                kind.includes(kind.name().endsWith("/") ? file.replaceFirst("[^/]+$", "") : file)))
                .as("files that the newest sample lacks")
                .isEmpty();
        assertThat(undocumented(saved, documented)).as("undocumented files").isEmpty();
    }

    @Test
    void itHasASegmentThatAKillLeftUnfinished() throws IOException {
        Set<String> saved = newest(false).files().keySet();

        assertThat(saved).anyMatch(file -> file.endsWith(".data") && !saved.contains(file.replace(".data", ".index")));
    }

    @Test
    void eachPrefixInAClassThatStoresValuesIsDocumented() throws IOException {
        List<FormatDocument.Kind> documented = FormatDocument.read().keys(true);
        List<String> prefixes = new ArrayList<>();
        for (Path file : mainSources()) {
            String source = Files.readString(file);
            if (source.contains("new ValueFormat<>(")) {
                KEY_PREFIX.matcher(source).results().forEach(prefix -> prefixes.add(prefix.group(1)));
            }
        }

        assertThat(prefixes)
                .contains("streams/", "channels/", "triggers/")
                .allMatch(prefix -> documented.stream()
                        .anyMatch(kind ->
                                kind.name().startsWith(prefix) || kind.name().startsWith("store/" + prefix)));
    }

    private static Sample newest(boolean onKafka) throws IOException {
        List<Sample> all = Sample.all(onKafka);
        return all.get(all.size() - 1);
    }

    private static Stream<String> undocumented(Collection<String> names, List<FormatDocument.Kind> documented) {
        return names.stream().filter(name -> documented.stream().noneMatch(kind -> kind.includes(name)));
    }

    /** Follows the root POM's list of modules, which are at different depths. */
    private static List<Path> mainSources() throws IOException {
        List<Path> sources = new ArrayList<>();
        String pom = Files.readString(Repository.ROOT.resolve("pom.xml"));
        for (MatchResult module : MODULE.matcher(pom).results().toList()) {
            Path root = Repository.ROOT.resolve(module.group(1)).resolve("src/main/java");
            if (Files.isDirectory(root)) {
                try (Stream<Path> files = Files.walk(root)) {
                    files.filter(Files::isRegularFile).forEach(sources::add);
                }
            }
        }
        return sources;
    }
}
