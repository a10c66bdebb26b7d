package dev.millrace.acceptance.members;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.protocol.MarshallingType;
import software.amazon.awssdk.core.traits.ListTrait;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.ProcessorParameterName;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/**
 * Walks every member of every destination's configuration, as the SDK knows them. Each must have {@link Evidence}, or be
 * listed on the compatibility page as having no meaning off AWS.
 */
class MembersTest {
    private static final String SUFFIX = "DestinationConfiguration";

    private static Observer observer;

    @BeforeAll
    static void start() throws IOException {
        observer = new Observer();
    }

    @AfterAll
    static void stop() {
        observer.close();
    }

    @TestFactory
    Stream<DynamicTest> eachMemberIsAppliedRefusedOrListed() throws IOException {
        List<String> listed = meaningless();
        return CreateDeliveryStreamRequest.builder().sdkFields().stream()
                .filter(shape -> shape.memberName().endsWith(SUFFIX))
                .flatMap(shape -> {
                    String type = shape.memberName().replace(SUFFIX, "");
                    Probes probes = new Probes(type, observer.server());
                    return Stream.concat(
                            Stream.of(DynamicTest.dynamicTest(
                                    type + " does the same twice", () -> assertRepeatable(shape.memberName(), probes))),
                            Stream.concat(
                                            pathsIn(shape),
                                            type.equals("ExtendedS3") ? processorsAndParameters() : Stream.empty())
                                    .filter(path -> probes.byPath.containsKey(path)
                                            || listed.stream()
                                                    .noneMatch(entry -> ("." + shape.memberName() + "." + path + ".")
                                                            .contains("." + entry + ".")))
                                    .map(path -> DynamicTest.dynamicTest(
                                            type + "." + path, () -> check(shape.memberName(), path, probes))));
                });
    }

    private static void check(String shape, String path, Probes probes) throws IOException {
        Evidence evidence = probes.byPath.get(path);
        String member = path.substring(path.lastIndexOf('.') + 1);
        assertThat(evidence).as("evidence for %s.%s", shape, path).isNotNull();
        if (evidence instanceof Evidence.Applied applied) {
            JsonNode base = merged(probes.required, applied.base());
            assertThat(applied.change()).contains(member);
            assertThat(observer.observe(shape, Json.merged(base, json("{" + applied.change() + "}")), applied.load()))
                    .as("%s.%s", shape, path)
                    .isNotEqualTo(observer.observe(shape, base, applied.load()));
        } else if (evidence instanceof Evidence.Refused refused) {
            JsonNode base = merged(probes.required, refused.base());
            observer.create(shape, base).close();
            assertThat(refused.change()).contains(member);
            assertInvalid(() -> observer.create(shape, Json.merged(base, json("{" + refused.change() + "}"))));
        } else {
            assertThat(sourceOf(((Evidence.Tested) evidence).test()) + sourceOf("DestinationSuite"))
                    .contains(member + ":");
        }
    }

    /** Without this, a difference between two runs would show nothing. */
    private static void assertRepeatable(String shape, Probes probes) {
        for (Evidence evidence : Stream.of(
                        "S3BackupMode",
                        "ProcessingConfiguration.Processors.Type",
                        "DataFormatConversionConfiguration.Enabled",
                        "Prefix")
                .map(probes.byPath::get)
                .toList()) {
            JsonNode members =
                    merged(probes.required, evidence instanceof Evidence.Applied applied ? applied.base() : "");
            assertThat(observer.observeAfresh(shape, members, Observer.Load.FEW))
                    .as(shape)
                    .isNotEmpty()
                    .isEqualTo(observer.observe(shape, members, Observer.Load.FEW));
        }
    }

    private static Stream<String> pathsIn(SdkField<?> field) {
        SdkField<?> item = field.marshallingType() == MarshallingType.LIST
                ? field.getTrait(ListTrait.class).memberFieldInfo()
                : field;
        return item.marshallingType() != MarshallingType.SDK_POJO
                ? Stream.of("")
                : item.constructor().get().sdkFields().stream()
                        .flatMap(member ->
                                pathsIn(member).map(rest -> member.memberName() + (rest.isEmpty() ? "" : "." + rest)));
    }

    private static Stream<String> processorsAndParameters() {
        return Stream.concat(ProcessorType.knownValues().stream(), ProcessorParameterName.knownValues().stream())
                .map(String::valueOf)
                .map(name -> name.equals("CompressionFormat") ? "Processors." + name : name);
    }

    /** Returns the names in the first column of the page's table of such settings. */
    private static List<String> meaningless() throws IOException {
        String page = Files.readString(Repository.ROOT.resolve("docs/compatibility.md"));
        return page.substring(page.indexOf("### Firehose settings with no meaning off AWS"))
                .split("\n\n", 3)[1]
                .lines()
                .flatMap(row -> Pattern.compile("`([\\w.]+)`")
                        .matcher(row.split("\\|", 3)[1])
                        .results())
                .map(name -> name.group(1))
                .toList();
    }

    private static String sourceOf(String test) throws IOException {
        Path tests = Repository.ROOT.resolve("acceptance/src/test/java/dev/millrace/acceptance");
        return Files.readString(tests.resolve(test.equals("OutageTest") ? "firehose" : "destinations")
                .resolve(test + ".java"));
    }

    private static JsonNode merged(String base, String changes) {
        return Json.merged(json("{" + base + "}"), json("{" + changes + "}"));
    }
}
