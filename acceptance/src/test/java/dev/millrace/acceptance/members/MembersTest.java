package dev.millrace.acceptance.members;

import static dev.millrace.acceptance.harness.Json.json;
import static dev.millrace.acceptance.harness.Refusals.assertInvalid;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Json;
import dev.millrace.acceptance.harness.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.protocol.MarshallingType;
import software.amazon.awssdk.core.traits.ListTrait;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.ProcessorParameterName;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/**
 * Walks every member of every destination's configuration, as the SDK knows them. Each must have {@link Evidence}, or be
 * listed on the compatibility page as having no meaning off AWS. A member that the server ignores fails its case.
 */
@Tag("integration")
class MembersTest {
    private static final String SUFFIX = "DestinationConfiguration";

    private RequestRecorder recorder;

    @AfterEach
    void stop() throws IOException {
        recorder.close();
    }

    /** A member of one kind of destination, such as "CopyCommand.CopyOptions" of "RedshiftDestinationConfiguration". */
    private record Member(String shape, String path, Probes probes) {
        Evidence evidence() {
            assertThat(probes.byPath).as("the evidence for %s", shape).containsKey(path);
            return probes.byPath.get(path);
        }

        boolean needsBulk() {
            return probes.byPath.get(path) instanceof Evidence.Applied applied
                    && applied.load() == RequestRecorder.Load.BULK;
        }

        @Override
        public String toString() {
            return shape.replace(SUFFIX, ".") + path;
        }
    }

    @TestFactory
    Stream<DynamicTest> eachMemberIsAppliedRefusedOrListed() throws IOException {
        recorder = new RequestRecorder();
        return DynamicTest.stream(members().filter(member -> !member.needsBulk()), Member::toString, this::check);
    }

    /** The API's smallest block has 64 MiB. {@code RowWriterTest} shows the same options at work on small blocks. */
    @Tag("slow")
    @TestFactory
    Stream<DynamicTest> eachMemberThatShapesLargeFilesIsApplied() throws IOException {
        recorder = new RequestRecorder("-Xmx2g");
        return DynamicTest.stream(members().filter(Member::needsBulk), Member::toString, this::check);
    }

    private Stream<Member> members() throws IOException {
        List<String> listed = meaningless();
        return CreateDeliveryStreamRequest.builder().sdkFields().stream()
                .filter(shape -> shape.memberName().endsWith(SUFFIX))
                .flatMap(shape -> {
                    String type = shape.memberName().replace(SUFFIX, "");
                    Probes probes = new Probes(type, recorder.server());
                    return Stream.concat(
                                    pathsIn(shape),
                                    type.equals("ExtendedS3") ? processorsAndParameters() : Stream.empty())
                            .filter(path -> probes.byPath.containsKey(path)
                                    || listed.stream()
                                            .noneMatch(entry -> ("." + shape.memberName() + "." + path + ".")
                                                    .contains("." + entry + ".")))
                            .map(path -> new Member(shape.memberName(), path, probes));
                });
    }

    private void check(Member member) {
        Evidence evidence = member.evidence();
        JsonNode base = merged(member.probes().required, evidence.base());
        JsonNode changed = Json.merged(base, json("{" + evidence.change() + "}"));
        assertThat(partsNamed(member.path(), changed))
                .as("the probe's values of %s", member)
                .isNotEqualTo(partsNamed(member.path(), base));

        if (evidence instanceof Evidence.Applied applied) {
            Map<String, Integer> usual = recorder.observeTwice(member.shape(), base, applied.load());
            assertThat(recorder.observe(member.shape(), changed, applied.load()))
                    .as("what is sent with another %s", member)
                    .isNotEmpty()
                    .isNotEqualTo(usual);
        } else {
            recorder.create(member.shape(), base).close();
            assertInvalid(() -> recorder.create(member.shape(), changed));
        }
    }

    /** Returns the values at a member's path, or the list entries that are about a processor or a parameter. */
    private static List<JsonNode> partsNamed(String path, JsonNode settings) {
        Stream<JsonNode> values = Stream.of(settings);
        for (String name : path.split("\\.", -1)) {
            values = values.flatMap(value -> value.isArray() ? value.valueStream() : Stream.of(value))
                    .flatMap(value -> Stream.ofNullable(value.get(name)));
        }
        Stream<JsonNode> entries = Stream.of("Type", "ParameterName")
                .flatMap(key -> settings.findParents(key).stream()
                        .filter(entry -> entry.get(key).asText().equals(path.replaceFirst("^Processors\\.", ""))));
        return Stream.concat(values, entries).toList();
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

    private static JsonNode merged(String base, String changes) {
        return Json.merged(json("{" + base + "}"), json("{" + changes + "}"));
    }
}
