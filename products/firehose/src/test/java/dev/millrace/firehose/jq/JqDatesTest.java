package dev.millrace.firehose.jq;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.thisptr.jackson.jq.Scope;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares the date functions with those of the real jq 1.6, which calls the C library. Each case is a value and a format. */
@EnabledOnOs(OS.LINUX)
@Tag("integration")
class JqDatesTest {
    private static final Path TOOL = Path.of("../../.tools/jq");
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Scope LIBRARY = JqProgram.library();
    private static final List<String> LETTERS = "aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%fLNqQ:+"
            .chars()
            .mapToObj(Character::toString)
            .toList();
    private static final List<String> FORMATS = List.of(
            "%Y",
            "%Y-%m",
            "%Y%m%d",
            "%Y%m%d%H%M%S",
            "%Y/%-m/%-d",
            "year=%Y/month=%m/day=%d/hour=%H",
            "%F %T",
            "%FT%TZ",
            "%Y-%m-%dT%H:%M:%S%z",
            "%F %T %Z",
            "%d/%b/%Y:%H:%M:%S %z",
            "%a, %d %b %Y %T %Z",
            "%A %B %e %Y %l:%M %p",
            "%b %e %T",
            "%D %r",
            "%x %X",
            "%c",
            "%y%m%d",
            "%C%y-%j",
            "%Y-%j",
            "%G-W%V-%u",
            "%g%V",
            "%Y %U %w",
            "%Y %W %a",
            "%Y-%W",
            "%s",
            "%R",
            "%k",
            "%I%P",
            "%m/%d",
            "%_d%n%^b%t%4Y%%",
            "%EY-%Om-%Od",
            "%FT%T.%fZ",
            "%Y年%m月",
            "%Y%",
            "");

    private final Random random = new Random(1);

    @TempDir
    private Path directory;

    @Test
    void everyConversionPrintsAlikeWithEveryFlagAndWidth() throws Exception {
        List<String> cases = new ArrayList<>();
        for (String letter : LETTERS) {
            for (String flags : List.of("", "-", "_", "0", "^", "#", "^#", "-0", "0_")) {
                for (String size : List.of("", "1", "3", "12", "200", "E", "O", "5O")) {
                    cases.add(caseOf(anyEpoch(), "<%" + flags + size + letter + ">"));
                }
            }
        }

        assertAlike("strftime($f)", cases);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "strftime($f)",
                "strflocaltime($f)",
                "gmtime | strftime($f)",
                ". / 1000 | strftime($f)",
                ". / 1000 | floor | todate",
                "gmtime",
                "localtime",
                "gmtime | mktime",
                "todate",
                "todateiso8601 | fromdateiso8601",
                "todate | fromdate",
                "tostring | tonumber | todate",
                "floor | . - . % 3600 | todate",
                "gmtime | \"\\(.[0])/\\(.[1] + 1)/\\(.[7])\"",
                "gmtime | .[2] += 40 | [strftime($f), mktime]",
                "gmtime | .[1] -= 13 | [strftime($f), mktime]",
                "gmtime | .[:6] | mktime",
                "gmtime | .[:3] | strftime($f)",
                "tostring | strftime($f)",
                "mktime",
                "now | floor | type"
            })
    void epochsGiveTheSame(String program) throws Exception {
        assertAlike(
                program,
                Stream.generate(() -> caseOf(anyEpoch(), any(FORMATS)))
                        .limit(300)
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"strptime($f)", "strptime($f) | mktime", "strptime($f) | strftime(\"%F %T %j %a %U %G-%V\")"})
    void textsAreReadAlike(String program) throws Exception {
        List<String> cases = new ArrayList<>();
        for (int index = 0; index < 3000; index++) {
            String format = any(FORMATS);
            String text = Strftime.format(format, BrokenDownTime.ofEpochSecond(anySecond()), 1000);
            // For a day that lies outside its year, glibc reads past the end of a table.
            cases.add(caseOf(format.matches(".*%[UWj].*") ? text : perhapsChanged(text), format));
        }

        assertAlike(program, cases);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "fromdate",
                "strptime($f)",
                "strptime($f) | todate",
                ".[:19] + \"Z\" | fromdate",
                "sub(\"\\\\.[0-9]+\"; \"\") | fromdate"
            })
    void offsetsFractionsAndLeapsAreReadAlike(String program) throws Exception {
        List<String> cases = new ArrayList<>();
        for (String time : List.of(
                "2024-02-29T23:59:60",
                "2023-02-29T00:00:61",
                "1969-12-31T23:59:59",
                "2026-3-1T7:5:9",
                "2026-03-01T24:00:00")) {
            for (String end : List.of(
                    "", "Z", "z", ".123Z", "+0600", "-00:00", "+06", "+06:", "+6", "+061", "+0660", "+9959", " +05:30",
                    " UTC", "Z x")) {
                Stream.of("%FT%T", "%FT%TZ", "%FT%T%z", "%FT%T %Z")
                        .forEach(format -> cases.add(caseOf(time + end, format)));
            }
        }

        assertAlike(program, cases);
    }

    @ParameterizedTest
    @ValueSource(strings = {"date", "dateadd(\"seconds\"; 1)", "datesub(\"seconds\"; 1)"})
    void whatJqLacksIsNotDefined(String function) throws Exception {
        String program = "{k: (1 | " + function + ")}";

        assertThat(realJq(program, List.of())).singleElement().asString().contains("is not defined");
        assertThat(new JqProgram(LIBRARY, program).run("1".getBytes(UTF_8)).problem())
                .contains("does not exist");
    }

    private void assertAlike(String function, List<String> cases) throws Exception {
        String program = "{k: (.f as $f | .v | [try (" + function + ") catch \"failed\"] | tojson)}";
        List<String> expected = realJq(program, cases);
        JqProgram ours = new JqProgram(LIBRARY, program);
        assertThat(expected).hasSameSizeAs(cases);

        List<String> differences = new ArrayList<>();
        for (int index = 0; index < cases.size(); index++) {
            JsonNode theirs =
                    JSON.readTree(JSON.readTree(expected.get(index)).get("k").asText());
            JqResult verdict = ours.run(cases.get(index).getBytes(UTF_8));
            if (!theirs.equals(JSON.readTree(verdict.values().getOrDefault("k", "null")))) {
                differences.add(cases.get(index) + " gives " + verdict + ", not " + theirs);
            }
        }
        assertThat(differences).isEmpty();
    }

    /** Returns a line for each case, or the first line of a complaint. */
    private List<String> realJq(String program, List<String> cases) throws IOException, InterruptedException {
        assumeTrue(Files.exists(TOOL.resolve(".installed")), "jq is not installed");
        Path input = Files.write(directory.resolve("cases"), cases);
        ProcessBuilder command = new ProcessBuilder(TOOL.resolve("bin/jq").toString(), "-c", program, input.toString());
        command.environment().put("TZ", "UTC");
        Process jq = command.redirectErrorStream(true).start();
        List<String> lines =
                new String(jq.getInputStream().readAllBytes(), UTF_8).lines().toList();
        return jq.waitFor() == 0 ? lines : lines.subList(0, 1);
    }

    private Number anyEpoch() {
        return switch (random.nextInt(8)) {
            case 0 -> anySecond() * 1000 + random.nextInt(1000);
            case 1 -> anySecond() + random.nextInt(1000) / 1000.0;
            case 2 ->
                any(List.<Number>of(
                        0, -1, -2, -0.5, -1.5, 59.999, 1e18, -62_167_219_201L, -50_000_000_000L, 253_402_300_800L));
            default -> anySecond();
        };
    }

    /** Most are near a new year, where the numbers of weeks differ, or near a leap day. */
    private long anySecond() {
        LocalDate near = LocalDate.of(1895 + random.nextInt(210), any(List.of(1, 3, 1 + random.nextInt(12))), 1);
        return near.toEpochDay() * 86_400 + random.nextInt(-7 * 86_400, 7 * 86_400);
    }

    private String perhapsChanged(String text) {
        int at = random.nextInt(text.length() + 1);
        return switch (random.nextInt(8)) {
            case 0 -> text.toLowerCase(Locale.ROOT);
            case 1 -> text.substring(0, at);
            case 2 -> text.substring(0, at) + any(List.of(" ", "\t", "0", "9", "-")) + text.substring(at);
            case 3 -> text.replaceAll("\\b0", "");
            case 4 -> text + " more";
            default -> text;
        };
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static String caseOf(Object value, String format) {
        return JSON.valueToTree(Map.of("v", value, "f", format)).toString();
    }
}
